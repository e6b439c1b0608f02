#include <algorithm>

#include "core/graph/attr_codec.h"
#include "core/graph/graph_codec.h"
#include "core/graph/op_registry.h"
#include "core/tensor/native_codec.h"
#include "server/run_call.h"
#include "server/services.h"
#include "tensorweir/v1/graph_service.grpc.pb.h"

namespace tensorweir {
namespace {

using Names = std::vector<std::string_view>;

template <typename Request>
absl::Status Import(Request& request, Graph& graph) {
  return ImportGraph(std::move(*request.mutable_graph()),
                     request.allow_unknown_ops() ? Unsupported::kFailWhenRun : Unsupported::kRefuse,
                     graph);
}

absl::StatusOr<Tensor> TakeFeed(const Graph& graph, std::string_view name, v1::Tensor& proto) {
  ASSIGN_OR_RETURN(const Edge edge, graph.FindTensor(name));
  const DType dtype =
      proto.dtype() == v1::DT_INVALID ? edge.info().dtype : static_cast<DType>(proto.dtype());
  if (!kTensorTypes.contains(dtype))
    return edge.node->Blame(InvalidArgument("cannot be fed a tensor of ", dtype));
  absl::StatusOr<Tensor> tensor = TakeNativeTensor(proto, dtype);
  if (!tensor.ok()) return edge.node->Blame(WithContext(tensor.status(), "its feed"));
  return tensor;
}

absl::StatusOr<Optimizer> DecodeOptimizer(const v1::Optimizer& proto) {
  if (proto.has_sgd()) {
    Sgd sgd;
    if (proto.sgd().has_learning_rate()) sgd.learning_rate = proto.sgd().learning_rate();
    return sgd;
  }
  if (proto.has_adam()) {
    const v1::Optimizer::Adam& given = proto.adam();
    Adam adam;
    if (given.has_learning_rate()) adam.learning_rate = given.learning_rate();
    if (given.has_beta1()) adam.beta1 = given.beta1();
    if (given.has_beta2()) adam.beta2 = given.beta2();
    if (given.has_epsilon()) adam.epsilon = given.epsilon();
    return adam;
  }
  return InvalidArgument(R"(`optimizer` must be set, for example to {"adam": {}})");
}

class GraphService final : public v1::GraphService::CallbackService {
 public:
  GraphService(Sessions& sessions, Dispatcher& dispatcher)
      : sessions_(sessions), dispatcher_(dispatcher) {}

  TENSORWEIR_SLOW_RPC(v1, CreateSession, Handle)
  TENSORWEIR_SLOW_RPC(v1, ExtendGraph, Handle)
  TENSORWEIR_SLOW_RPC(v1, CloseSession, Handle)
  TENSORWEIR_SLOW_RPC(v1, ListSessions, Handle)
  TENSORWEIR_SLOW_RPC(v1, ListDevices, Handle)
  TENSORWEIR_SLOW_RPC(v1, ListOps, Handle)
  TENSORWEIR_SLOW_RPC(v1, GetGraph, Handle)
  TENSORWEIR_SLOW_RPC(v1, ClearCache, Handle)
  TENSORWEIR_SLOW_RPC(v1, AddGradients, Handle)
  TENSORWEIR_SLOW_RPC(v1, Minimize, Handle)

  grpc::ServerUnaryReactor* Run(grpc::CallbackServerContext* context, const v1::RunRequest* request,
                                v1::RunResponse* response) override {
    return dispatcher_.Serve(context, "Run", [&] { return Begin(Owned(request), *response); });
  }

 private:
  Progress Begin(v1::RunRequest& request, v1::RunResponse& response) {
    ASSIGN_OR_RETURN(auto open, sessions_.Find(request.session()));
    RunRequest run{.fetches = {request.fetches().begin(), request.fetches().end()},
                   .targets = {request.targets().begin(), request.targets().end()}};
    for (auto& [name, proto] : *request.mutable_feeds()) {
      ASSIGN_OR_RETURN(Tensor tensor, TakeFeed(open->session.graph(), name, proto));
      run.feeds.push_back({name, std::move(tensor)});
    }
    // A map's order varies, and each order would get a plan of its own.
    std::ranges::sort(run.feeds, {}, &RunRequest::Feed::name);
    return BeginRun(std::move(open), std::move(run), /*timeout_ms=*/0,
                    [&](const RunResult& result) {
                      for (int i = 0; result.ok() && i < request.fetches_size(); ++i) {
                        const auto [entry, is_new] =
                            response.mutable_outputs()->try_emplace(request.fetches(i));
                        if (is_new) EncodeNativeTensor((*result)[i], request.raw(), entry->second);
                      }
                      return result.status();
                    });
  }

  absl::Status Handle(v1::CreateSessionRequest& request, v1::CreateSessionResponse& response) {
    auto open = sessions_.Make(request.allow_soft_placement(), std::make_shared<VariableStore>());
    RETURN_IF_ERROR(Import(request, open->session.graph()));
    ASSIGN_OR_RETURN(*response.mutable_session(),
                     sessions_.Add(request.session(), std::move(open)));
    return absl::OkStatus();
  }

  absl::Status Handle(v1::ExtendGraphRequest& request, v1::ExtendGraphResponse& response) {
    ASSIGN_OR_RETURN(const auto open, sessions_.Find(request.session()));
    RETURN_IF_ERROR(Import(request, open->session.graph()));
    response.set_node_count(open->session.graph().size());
    return absl::OkStatus();
  }

  absl::Status Handle(const v1::CloseSessionRequest& request, v1::CloseSessionResponse&) {
    return sessions_.Close(request.session());
  }

  absl::Status Handle(const v1::ListSessionsRequest&, v1::ListSessionsResponse& response) {
    for (const auto& [name, open] : sessions_.List()) {
      const Session::Stats stats = open->session.stats();
      v1::SessionInfo& info = *response.add_sessions();
      info.set_session(name);
      info.set_node_count(stats.nodes);
      info.set_variable_count(stats.variables.count);
      info.set_variable_bytes(stats.variables.bytes);
      info.set_run_count(stats.runs);
      info.set_cached_plans(stats.plans);
    }
    return absl::OkStatus();
  }

  absl::Status Handle(const v1::ListDevicesRequest&, v1::ListDevicesResponse& response) {
    for (const auto& evaluator : sessions_.evaluators()) {
      const DeviceInfo info = evaluator->device();
      v1::Device& device = *response.add_devices();
      device.set_name(info.name());
      device.set_type(info.type);
      device.set_description(info.description);
      device.set_memory_bytes(info.memory_bytes);
    }
    return absl::OkStatus();
  }

  static absl::Status Handle(const v1::ListOpsRequest& request, v1::ListOpsResponse& response) {
    Names names(request.names().begin(), request.names().end());
    if (names.empty()) {
      for (const auto& [name, op] : OpRegistry::Global().ops()) names.push_back(name);
    }
    for (std::string_view name : names) {
      const OpDef* op = OpRegistry::Global().Find(name);
      if (op == nullptr) return Unimplemented("this server has no op ", Quote(name));
      v1::OpInfo& info = *response.add_ops();
      info.set_has_gradient(op->gradient != nullptr);
      RETURN_IF_ERROR(EncodeOpDef(*op, *info.mutable_op()));
    }
    return absl::OkStatus();
  }

  absl::Status Handle(const v1::GetGraphRequest& request, v1::GetGraphResponse& response) {
    ASSIGN_OR_RETURN(const auto open, sessions_.Find(request.session()));
    return ExportGraph(open->session.graph(), *response.mutable_graph());
  }

  absl::Status Handle(const v1::ClearCacheRequest& request, v1::ClearCacheResponse& response) {
    ASSIGN_OR_RETURN(const auto open, sessions_.Find(request.session()));
    response.set_dropped_plans(open->session.ClearCache());
    return absl::OkStatus();
  }

  absl::Status Handle(const v1::AddGradientsRequest& request, v1::AddGradientsResponse& response) {
    ASSIGN_OR_RETURN(const auto open, sessions_.Find(request.session()));
    ASSIGN_OR_RETURN(const std::vector<std::string> names,
                     open->session.AddGradients(Names(request.ys().begin(), request.ys().end()),
                                                Names(request.xs().begin(), request.xs().end())));
    response.mutable_gradients()->Assign(names.begin(), names.end());
    return absl::OkStatus();
  }

  absl::Status Handle(const v1::MinimizeRequest& request, v1::MinimizeResponse& response) {
    ASSIGN_OR_RETURN(const auto open, sessions_.Find(request.session()));
    ASSIGN_OR_RETURN(const Optimizer optimizer, DecodeOptimizer(request.optimizer()));
    ASSIGN_OR_RETURN(const TrainingNodes nodes, open->session.Minimize(request.loss(), optimizer));
    response.set_train_op(nodes.step->name);
    response.set_reset_op(nodes.reset->name);
    for (const Node* variable : nodes.variables) response.add_variables(variable->name);
    return absl::OkStatus();
  }

  Sessions& sessions_;
  Dispatcher& dispatcher_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeGraphService(Sessions& sessions, Dispatcher& dispatcher) {
  return std::make_unique<GraphService>(sessions, dispatcher);
}

}  // namespace tensorweir
