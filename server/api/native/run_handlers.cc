#include <algorithm>

#include "core/graph/codec/graph_codec.h"
#include "core/graph/op_registry.h"
#include "core/inspect/numerics.h"
#include "core/tensor/codec/native_codec.h"
#include "server/api/native/handlers.h"
#include "server/sessions/run_metadata.h"

namespace tensorweir {

namespace {

absl::StatusOr<Tensor> TakeFeed(const Graph& graph, std::string_view name, v1::Tensor& proto) {
  ASSIGN_OR_RETURN(const Edge edge, graph.FindTensor(name));
  const DType dtype =
      proto.dtype() == v1::DT_INVALID ? edge.info().dtype : static_cast<DType>(proto.dtype());
  if (!kTensorTypes.contains(dtype))
    return edge.node->WithNodeContext(InvalidArgument("cannot be fed a tensor of ", dtype));
  absl::StatusOr<Tensor> tensor = TakeNativeTensor(proto, dtype);
  if (!tensor.ok()) return edge.node->WithNodeContext(WithContext(tensor.status(), "its feed"));
  return tensor;
}

DType TypeOfList(const v1::Tensor& proto) {
  if (!proto.ints().empty()) return DType::kInt32;
  if (!proto.uints().empty()) return DType::kUint32;
  if (!proto.bools().empty()) return DType::kBool;
  return proto.strings().empty() && proto.blobs().empty() ? DType::kFloat32 : DType::kString;
}

// The type that the op fixes for an input, if any. Past a run of inputs, positions count from the
// end.
DType FixedType(const OpDef& op, int position, int count) {
  const auto is_run = [&](const ArgDef& arg) {
    return arg.count_attr >= 0 ||
           (arg.type_attr >= 0 && !std::holds_alternative<DType>(op.attrs[arg.type_attr].value));
  };
  const auto leading = std::ranges::find_if(op.inputs, is_run) - op.inputs.begin();
  const auto trailing =
      std::find_if(op.inputs.rbegin(), op.inputs.rend(), is_run) - op.inputs.rbegin();
  if (position < leading) return op.inputs[position].type;
  return count - position <= trailing ? op.inputs.end()[position - count].type : DType::kInvalid;
}

RunResult RunOnAllRanks(const Sessions& sessions, const std::shared_ptr<OpenSession>& open,
                        const RunRequest& run, const StopToken& stop) {
  StepSpec spec{run};
  std::swap(spec.extras, spec.request.fetches);
  const auto stepper = sessions.MakeStepper(open, spec, /*refreshes=*/false);
  RETURN_IF_ERROR(stepper->RunStep({}, /*with_extras=*/true, stop));
  return std::vector(stepper->extras().begin(), stepper->extras().end());
}

}  // namespace

absl::StatusOr<Tensor> TakeTensorOr(v1::Tensor& proto, DType expected) {
  if (proto.dtype() != v1::DT_INVALID)
    return TakeNativeTensor(proto, static_cast<DType>(proto.dtype()));
  if (kTensorTypes.contains(expected)) return TakeNativeTensor(proto, expected);
  if (!proto.data().empty()) return InvalidArgument("`data` needs a `dtype`");
  return TakeNativeTensor(proto, TypeOfList(proto));
}

absl::Status TakeFeeds(const Graph& graph, Outputs& feeds, RunRequest& run) {
  const auto first = std::ssize(run.feeds);
  for (auto& [name, proto] : feeds) {
    ASSIGN_OR_RETURN(Tensor tensor, TakeFeed(graph, name, proto));
    run.feeds.push_back({name, std::move(tensor)});
  }
  // A map's order varies, and each order would get a plan of its own.
  std::ranges::sort(run.feeds.begin() + first, run.feeds.end(), {}, &RunRequest::Feed::name);
  return absl::OkStatus();
}

absl::StatusOr<RunRequest> TakeRun(const Graph& graph, v1::RunRequest& request) {
  RunRequest run{.fetches = NamesIn(request.fetches()), .targets = NamesIn(request.targets())};
  RETURN_IF_ERROR(TakeFeeds(graph, *request.mutable_feeds(), run));
  return run;
}

void EncodeOutputs(const v1::RunRequest& request, std::span<const Tensor> results,
                   Outputs& outputs) {
  for (int i = 0; i < request.fetches_size(); ++i) {
    const auto [entry, is_new] = outputs.try_emplace(request.fetches(i));
    if (is_new) EncodeNativeTensor(results[i], request.raw(), entry->second);
  }
}

DeferredWork BeginRun(Sessions& sessions, v1::RunRequest& request, Outputs& outputs,
                      v1::RunMetadata* metadata) {
  ASSIGN_OR_RETURN(auto open, sessions.Find(request.session()));
  auto trace = metadata == nullptr ? nullptr : std::make_unique<RunTrace>();
  ASSIGN_OR_RETURN(RunRequest run, TakeRun(open->session.graph(), request));
  run.trace = trace.get();
  auto reply = [&, metadata, trace = std::move(trace),
                devices = open->session.devices()](const RunResult& result) {
    if (result.ok()) EncodeOutputs(request, *result, outputs);
    if (trace != nullptr) EncodeTrace(*trace, devices, *metadata);
    return result.status();
  };
  if (request.all_ranks()) {
    if (!open->options.data_parallel || request.check_numerics())
      return InvalidArgument(
          "`all_ranks` needs a data-parallel session, and excludes `check_numerics`");
    return PooledWork([&sessions, open = std::move(open), run = std::move(run),
                       reply = std::move(reply)](StopToken stop) {
      return reply(Deliverable(RunOnAllRanks(sessions, open, run, stop)));
    });
  }
  if (request.check_numerics()) {
    return PooledWork(
        [open = std::move(open), run = std::move(run), reply = std::move(reply)](StopToken stop) {
          return reply(Deliverable(RunCheckingNumerics(open->session, run, stop)));
        });
  }
  return BeginRun(sessions.meter(), std::move(open), std::move(run), /*timeout_ms=*/0,
                  std::move(reply));
}

absl::Status Handle(Sessions& sessions, v1::RunOpRequest& request, v1::RunOpResponse& response,
                    const StopToken& stop) {
  const OpDef* op = OpRegistry::Global().Find(request.op());
  if (op == nullptr) return Unimplemented("this server has no op ", Quote(request.op()));
  v1::GraphDef def;
  v1::NodeDef& node = *def.add_node();
  node.set_name(op->name);
  node.set_op(op->name);
  node.set_device(request.device());
  node.mutable_attr()->swap(*request.mutable_attr());
  std::deque<std::string> names;
  RunRequest run{.targets = {op->name}};
  for (int i = 0; i < request.inputs_size(); ++i) {
    const std::string& name = names.emplace_back(absl::StrCat("input_", i));
    const absl::StatusOr<Tensor> input =
        TakeTensorOr(*request.mutable_inputs(i), FixedType(*op, i, request.inputs_size()));
    RETURN_IF_ERROR(WithContext(input.status(), name));
    run.feeds.push_back({name, *input});
    node.add_input(name);
    v1::NodeDef& placeholder = *def.add_node();
    placeholder.set_name(name);
    placeholder.set_op("Placeholder");
    (*placeholder.mutable_attr())["dtype"].set_type(static_cast<v1::DataType>(input->dtype()));
  }
  ASSIGN_OR_RETURN(const auto open, sessions.Make({}));
  RETURN_IF_ERROR(ImportGraph(std::move(def), Unsupported::kRefuse, open->session.graph()));
  ASSIGN_OR_RETURN(const Node* added, open->session.graph().FindNode(op->name));
  for (int port = 0; port < std::ssize(added->outputs); ++port)
    run.fetches.push_back(names.emplace_back(Edge{added, port}.name()));
  ASSIGN_OR_RETURN(const std::vector<Tensor> results, Deliverable(open->session.Run(run, stop)));
  for (const Tensor& result : results)
    EncodeNativeTensor(result, request.raw(), *response.add_outputs());
  return absl::OkStatus();
}

}  // namespace tensorweir
