// The commands that describe what the server has: `devices`, `sessions`, `ops` and `graph`.
#include <algorithm>
#include <iostream>
#include <map>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/printable.h"
#include "client/cli/printing.h"
#include "client/cli/workspace.h"
#include "client/cpp/client.h"

namespace tensorweir::cli {
namespace {

using client::Client;

// A server that takes longer than this over a listing is as good as absent.
constexpr std::chrono::seconds kTimeout(10);

Strings ListItems(const v1::AttrValue::ListValue& list) {
  Strings items;
  for (const std::string& text : list.s()) items.push_back(Quote(text));
  for (int64_t number : list.i()) items.push_back(absl::StrCat(number));
  for (float number : list.f()) items.push_back(absl::StrCat(number));
  for (bool truth : list.b()) items.push_back(ValueText(truth));
  for (int type : list.type()) items.push_back(TypeName(static_cast<v1::DataType>(type)));
  for (const auto& shape : list.shape()) items.push_back(ShapeText(shape));
  for (const auto& function : list.func()) items.push_back(function.name());
  return items;
}

std::string AttrText(const v1::AttrValue& value) {
  switch (value.value_case()) {
    case v1::AttrValue::kS:
      return Quote(value.s());
    case v1::AttrValue::kI:
      return absl::StrCat(value.i());
    case v1::AttrValue::kF:
      return absl::StrCat(value.f());
    case v1::AttrValue::kB:
      return ValueText(value.b());
    case v1::AttrValue::kType:
      return TypeName(value.type());
    case v1::AttrValue::kShape:
      return ShapeText(value.shape());
    case v1::AttrValue::kTensor:
      return TypeName(value.tensor().dtype()) + " " + ShapeText(value.tensor().tensor_shape());
    case v1::AttrValue::kFunc:
      return value.func().name();
    case v1::AttrValue::kList:
      return absl::StrCat("[", absl::StrJoin(ListItems(value.list()), ", "), "]");
    default:
      return "";
  }
}

std::string ArgsText(const google::protobuf::RepeatedPtrField<v1::OpDef::ArgDef>& args) {
  const auto format = [](std::string* text, const v1::OpDef::ArgDef& arg) {
    absl::StrAppend(text, arg.name(), ": ", arg.is_ref() ? "ref " : "", arg.number_attr(),
                    arg.number_attr().empty() ? "" : " * ", arg.type_attr(), arg.type_list_attr(),
                    arg.type() == v1::DT_INVALID ? "" : TypeName(arg.type()));
  };
  return absl::StrCat("(", absl::StrJoin(args, ", ", format), ")");
}

std::string GradientText(const v1::OpInfo& info) {
  return info.is_composite() ? "composite" : info.has_gradient() ? "yes" : "no";
}

void DescribeOp(const v1::OpInfo& info) {
  const v1::OpDef& op = info.op();
  PrintTable(
      {{absl::StrCat(op.name(), ArgsText(op.input_arg()), " -> ", ArgsText(op.output_arg()))},
       {op.summary()},
       {"Gradient: " + GradientText(info)}});
  if (op.attr().empty()) return;
  Table table = {{"ATTRIBUTE", "KIND", "DEFAULT", "ACCEPTS"}};
  for (const v1::OpDef::AttrDef& attr : op.attr()) {
    table.push_back({attr.name(), attr.type(), AttrText(attr.default_value()),
                     attr.has_minimum()
                         ? absl::StrCat(attr.minimum(), " or more")
                         : absl::StrJoin(ListItems(attr.allowed_values().list()), ", ")});
  }
  PrintTable(std::move(table));
}

std::string OutputText(const v1::OutputInfo& output) {
  return TypeName(output.dtype()) + " " + ShapeText(output.shape());
}

void DescribeNode(const v1::NodeInfo& info) {
  const v1::NodeDef& node = info.node();
  Table table = {{"node", node.name()}, {"op", node.op()}};
  if (!node.device().empty()) table.push_back({"device", node.device()});
  for (const std::string& input : node.input()) table.push_back({"input", input});
  for (const auto& [name, value] : std::map(node.attr().begin(), node.attr().end()))
    table.push_back({"attribute", absl::StrCat(name, " = ", AttrText(value))});
  for (const v1::OutputInfo& output : info.outputs()) {
    std::string text = OutputText(output);
    for (const auto& consumer : output.consumers())
      absl::StrAppend(&text, &consumer == &output.consumers(0) ? " -> " : ", ", consumer.node());
    table.push_back({"output", text});
  }
  for (const std::string& name : info.control_outputs()) table.push_back({"runs before", name});
  if (!info.problem().empty()) table.push_back({"problem", info.problem()});
  PrintTable(std::move(table));
}

void ListNodes(const v1::GetNodesResponse& response) {
  Table table = {{"NODE", "OP", "OUTPUTS", "INPUTS"}};
  for (const v1::NodeInfo& info : response.nodes()) {
    Strings outputs;
    for (const v1::OutputInfo& output : info.outputs()) outputs.push_back(OutputText(output));
    table.push_back({info.node().name(), info.node().op(), absl::StrJoin(outputs, ", "),
                     absl::StrJoin(info.node().input(), ", ")});
    if (!info.problem().empty()) table.back().back() += "  PROBLEM: " + info.problem();
  }
  PrintTable(std::move(table));
}

template <typename Item>
void DescribeEach(const google::protobuf::RepeatedPtrField<Item>& items,
                  void (*describe)(const Item&)) {
  for (const Item& item : items) {
    if (&item != &items[0]) std::cout << '\n';
    describe(item);
  }
}

}  // namespace

absl::Status ListDevices(const CommonOptions& common) {
  ASSIGN_OR_RETURN(const auto response,
                   common.Connect(kTimeout).Call(&Client::Stub::ListDevices, {}));
  if (common.json) return PrintJson(response);
  Table table = {{"DEVICE", "TYPE", "MEMORY", "DESCRIPTION"}};
  for (const v1::Device& device : response.devices())
    table.push_back(
        {device.name(), device.type(), BytesText(device.memory_bytes()), device.description()});
  PrintTable(std::move(table));
  for (const v1::Device& device : response.devices()) {
    if (!device.fault().empty()) std::cout << Printable(device.fault()) << '\n';
  }
  for (const std::string& note : response.notes()) std::cout << Printable(note) << '\n';
  return absl::OkStatus();
}

absl::Status ListSessions(const CommonOptions& common, const SessionsOptions& options) {
  const Client client = common.Connect(kTimeout);
  for (const std::string& name : options.close)
    RETURN_IF_ERROR(client::Session(client, name).Close());
  for (const bool pinned : {true, false}) {
    v1::PinSessionRequest request;
    request.set_pinned(pinned);
    for (const std::string& name : pinned ? options.pin : options.unpin)
      RETURN_IF_ERROR(
          client::Session(client, name).Call(&Client::Stub::PinSession, request).status());
  }
  for (const bool durable : {true, false}) {  // A save may take longer than other calls.
    for (const std::string& name : durable ? options.durable : options.transient)
      RETURN_IF_ERROR(client::Session(common.Connect(), name).SetDurable(durable));
  }
  ASSIGN_OR_RETURN(const auto response, client.Call(&Client::Stub::ListSessions, {}));
  if (common.json) return PrintJson(response);
  Table table = {{"SESSION", "NODES", "VARIABLES", "MEMORY", "RUNS", "PLANS", "HITS", "MISSES",
                  "PLAN MEMORY", "DATA SETS", "PINNED", "DURABLE"}};
  for (const v1::SessionInfo& info : response.sessions()) {
    table.push_back({info.session(), absl::StrCat(info.node_count()),
                     absl::StrCat(info.variable_count()), BytesText(info.variable_bytes()),
                     absl::StrCat(info.run_count()), absl::StrCat(info.cached_plans()),
                     absl::StrCat(info.cache_hits()), absl::StrCat(info.cache_misses()),
                     BytesText(info.plan_bytes() + info.working_bytes()),
                     BytesText(info.dataset_bytes()), info.pinned() ? "yes" : "no",
                     info.durable() ? "yes" : "no"});
  }
  PrintTable(std::move(table));
  for (const v1::SessionInfo& info : response.sessions()) {
    if (!info.save_error().empty())
      std::cerr << "warning: " << Printable(info.save_error()) << '\n';
  }
  return absl::OkStatus();
}

absl::Status ListModels(const CommonOptions& common, const Strings& unpublish) {
  const Client client = common.Connect(kTimeout);
  for (const std::string& name : unpublish) {
    v1::UnpublishRequest request;
    request.set_model(name);
    RETURN_IF_ERROR(client.Call(&Client::Stub::Unpublish, request).status());
  }
  ASSIGN_OR_RETURN(const auto response, client.Call(&Client::Stub::ListModels, {}));
  if (common.json) return PrintJson(response);
  Table table = {{"MODEL", "SOURCE", "VERSIONS", "LABELS", "SIGNATURES"}};
  for (const v1::ServedModel& model : response.models()) {
    const std::map<std::string, int64_t> labels(model.labels().begin(), model.labels().end());
    std::set<std::string> signatures;
    for (const auto& [name, signature] : model.signatures()) signatures.insert(name);
    const std::string base = model.base_model().empty() ? "" : ", on " + model.base_model();
    table.push_back({model.model(), model.source() + base, absl::StrJoin(model.versions(), ", "),
                     absl::StrJoin(labels, ", ", absl::PairFormatter("=")),
                     absl::StrJoin(signatures, ", ")});
  }
  PrintTable(std::move(table));
  return absl::OkStatus();
}

absl::Status ListOps(const CommonOptions& common, const Strings& names) {
  v1::ListOpsRequest request;
  request.mutable_names()->Assign(names.begin(), names.end());
  ASSIGN_OR_RETURN(const auto response,
                   common.Connect(kTimeout).Call(&Client::Stub::ListOps, request));
  if (common.json) return PrintJson(response, /*with_defaults=*/false);
  if (!names.empty()) {
    DescribeEach(response.ops(), DescribeOp);
    return absl::OkStatus();
  }
  Table table = {{"OP", "GRADIENT", "RESULT"}};
  for (const v1::OpInfo& info : response.ops())
    table.push_back({info.op().name(), GradientText(info), info.op().summary()});
  PrintTable(std::move(table));
  return absl::OkStatus();
}

absl::Status ShowGraph(const WorkspaceOptions& where, const GraphOptions& options) {
  ASSIGN_OR_RETURN(const auto workspace, Workspace::Open(where, /*initialize=*/false));
  const client::Session& session = workspace->session();
  const bool traverses = !options.upstream_of.empty() || !options.downstream_of.empty();
  if (where.json && !traverses && options.names.empty()) {
    ASSIGN_OR_RETURN(const auto whole, session.Call(&Client::Stub::GetGraph));
    return PrintJson(whole, /*with_defaults=*/false);
  }
  v1::GetNodesRequest request;
  request.mutable_names()->Assign(options.names.begin(), options.names.end());
  if (traverses) {
    v1::TraverseRequest walk;
    walk.mutable_upstream_of()->Assign(options.upstream_of.begin(), options.upstream_of.end());
    walk.mutable_downstream_of()->Assign(options.downstream_of.begin(),
                                         options.downstream_of.end());
    walk.set_control_edges(true);
    ASSIGN_OR_RETURN(const auto reached, session.Call(&Client::Stub::Traverse, std::move(walk)));
    *request.mutable_names() = reached.nodes();
  }
  v1::GetNodesResponse response;
  // A request without names would mean all nodes.
  if (!traverses || !request.names().empty()) {
    ASSIGN_OR_RETURN(response, session.Call(&Client::Stub::GetNodes, std::move(request)));
  }
  if (where.json) return PrintJson(response, /*with_defaults=*/false);
  options.names.empty() ? ListNodes(response) : DescribeEach(response.nodes(), DescribeNode);
  return absl::OkStatus();
}

}  // namespace tensorweir::cli
