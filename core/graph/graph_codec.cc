#include "core/graph/graph_codec.h"

#include "core/graph/attr_codec.h"
#include "core/graph/node_codec.h"

namespace tensorweir {
namespace {

std::vector<DType> TypesOf(const google::protobuf::RepeatedPtrField<v1::OpDef::ArgDef>& args) {
  std::vector<DType> types;
  for (const auto& arg : args) types.push_back(static_cast<DType>(arg.type()));
  return types;
}

absl::Status ImportBody(const GraphEdit& library, Unsupported unsupported, Function& function) {
  const v1::FunctionDef& def = *function.source;
  GraphEdit edit(function.body, unsupported);
  for (const auto& arg : def.signature().input_arg()) {
    if (arg.type() == v1::DT_INVALID)
      return Unimplemented("its argument ", Quote(arg.name()), " has no fixed type");
    ASSIGN_OR_RETURN(const Node* node, edit.Add({.name = arg.name(), .op_name = "Placeholder"},
                                                {{"dtype", static_cast<DType>(arg.type())}}));
    function.arguments.push_back({node, 0});
  }
  RETURN_IF_ERROR(ImportNodes(def.node_def(), library, edit));
  for (const auto& arg : def.signature().output_arg()) {
    const auto found = def.ret().find(arg.name());
    if (found == def.ret().end())
      return InvalidArgument("nothing is returned as ", Quote(arg.name()));
    ASSIGN_OR_RETURN(const Edge result, ResolveTensor(found->second, library, edit));
    if (result.node->op != nullptr && result.info().dtype != static_cast<DType>(arg.type())) {
      return InvalidArgument("it returns ", result.info().dtype, " as ", Quote(arg.name()),
                             ", which is ", static_cast<DType>(arg.type()));
    }
    function.results.push_back(result);
  }
  for (const auto& [output, name] : def.control_ret()) {
    if (edit.Find(name) == nullptr)
      return InvalidArgument("its control output ", Quote(name), " is not in its body");
    function.effects.push_back(edit.Find(name));
  }
  edit.Commit();
  for (const Node* node : function.body.nodes()) {
    if (node->op == nullptr || node->op->effect == Effect::kNone) continue;
    if (node->op->effect == Effect::kWrites || node->outputs.empty())
      function.effects.push_back(node);
  }
  return absl::OkStatus();
}

// Signatures come first, since bodies may call any function.
absl::Status ImportFunctions(v1::FunctionDefLibrary& library, Unsupported unsupported,
                             GraphEdit& edit) {
  std::vector<std::shared_ptr<Function>> added;
  for (v1::FunctionDef& def : *library.mutable_function()) {
    if (edit.FindFunction(def.signature().name()) != nullptr) continue;
    Function& function = *added.emplace_back(std::make_shared<Function>());
    function.name = def.signature().name();
    function.argument_types = TypesOf(def.signature().input_arg());
    function.result_types = TypesOf(def.signature().output_arg());
    function.source = std::make_shared<const v1::FunctionDef>(std::move(def));
    edit.AddFunction(added.back());
  }
  for (const auto& function : added) {
    function->defect =
        WithContext(ImportBody(edit, unsupported, *function), "function " + Quote(function->name));
    if (unsupported == Unsupported::kRefuse) RETURN_IF_ERROR(function->defect);
  }
  return absl::OkStatus();
}

// Until version 22, a shape with no dimensions stood for any shape.
void UpgradeLegacyShapes(v1::GraphDef& def) {
  constexpr int kLastLegacyVersion = 21;
  if (def.versions().producer() <= 0 || def.versions().producer() > kLastLegacyVersion) return;
  for (v1::NodeDef& node : *def.mutable_node()) {
    const auto shape = node.mutable_attr()->find("shape");
    if (node.op() != "Placeholder" || shape == node.mutable_attr()->end()) continue;
    if (shape->second.shape().dim().empty()) shape->second.mutable_shape()->set_unknown_rank(true);
  }
}

absl::Status ExportNode(const Node& node, v1::NodeDef& def) {
  if (node.source != nullptr) def = *node.source;
  def.set_name(node.name);
  def.set_op(node.op_name);
  def.set_device(node.device);
  def.clear_input();
  for (const Edge& input : node.inputs)
    def.add_input(input.port == 0 ? input.node->name : input.name());
  for (const Node* control : node.controls) def.add_input("^" + control->name);
  if (node.op == nullptr || node.op->name != node.op_name) return absl::OkStatus();
  for (size_t i = 0; i < node.attrs.size(); ++i) {
    v1::AttrValue& attr = (*def.mutable_attr())[node.op->attrs[i].name];
    if (attr.has_tensor()) continue;  // The client's spelling may be far shorter than ours.
    attr.Clear();
    RETURN_IF_ERROR(EncodeAttr(node.attrs[i], attr));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ImportGraph(v1::GraphDef def, Unsupported unsupported, Graph& graph) {
  UpgradeLegacyShapes(def);
  GraphEdit edit(graph, unsupported);
  RETURN_IF_ERROR(ImportFunctions(*def.mutable_library(), unsupported, edit));
  RETURN_IF_ERROR(ImportNodes(std::move(*def.mutable_node()), edit, edit));
  edit.Commit();
  return absl::OkStatus();
}

absl::Status ExportGraph(const Graph& graph, v1::GraphDef& def) {
  // TensorFlow reads some attributes differently in graphs that claim an old version or none.
  constexpr int kTensorFlowGraphVersion = 2129;
  def.mutable_versions()->set_producer(kTensorFlowGraphVersion);
  for (const Function* function : graph.functions())
    *def.mutable_library()->add_function() = *function->source;
  for (const Node* node : graph.nodes()) RETURN_IF_ERROR(ExportNode(*node, *def.add_node()));
  return absl::OkStatus();
}

}  // namespace tensorweir
