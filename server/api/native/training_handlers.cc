// The handlers for adding losses, gradients and optimizers.
#include "core/graph/variables.h"
#include "core/training/training.h"
#include "server/api/native/methods.h"
#include "server/training/optimizer.h"
#include "server/training/stock_loss.h"

namespace tensorweir::native {
namespace {

absl::StatusOr<StepOptions> DecodeStep(OpenSession& open, const auto& request) {
  StepOptions options{.resumes = request.resume()};
  ASSIGN_OR_RETURN(options.optimizer, DecodeOptimizer(open, request.optimizer()));
  if (!request.name().empty()) options.scope = request.name();
  if (!request.global_step().empty()) {
    ASSIGN_OR_RETURN(options.optimizer.global_step,
                     FindHandle(open.session.graph(), request.global_step()));
  }
  return options;
}

absl::Status Encode(const absl::StatusOr<TrainingNodes>& nodes, v1::MinimizeResponse& response) {
  RETURN_IF_ERROR(nodes.status());
  response.set_train_op(nodes->step->name);
  response.set_reset_op(nodes->reset->name);
  response.set_learning_rate(nodes->learning_rate.name());
  for (const Node* handle : nodes->variables) response.add_variables(DeclaredName(*handle));
  for (const TrainingNodes::Slot& slot : nodes->slots) {
    v1::Slot& proto = *response.add_slots();
    if (slot.variable != nullptr) proto.set_variable(DeclaredName(*slot.variable));
    proto.set_name(slot.name);
    proto.set_slot_variable(slot.handle->name);
  }
  return absl::OkStatus();
}

// An empty name gives an edge with no node.
absl::StatusOr<Edge> FindOptional(const Graph& graph, std::string_view name) {
  return name.empty() ? Edge() : graph.FindTensor(name);
}

absl::Status AddGradients(const CallContext& call, const v1::AddGradientsRequest& request,
                          v1::AddGradientsResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  const Graph& graph = open->session.graph();
  GradientOptions options{.zeros_if_unconnected = request.zeros_if_unconnected(),
                          .sparse = request.sparse()};
  if (!request.name().empty()) options.scope = request.name();
  ASSIGN_OR_RETURN(options.ys, graph.FindTensors(NamesIn(request.ys())));
  ASSIGN_OR_RETURN(options.xs, graph.FindTensors(NamesIn(request.xs())));
  ASSIGN_OR_RETURN(options.stops, graph.FindTensors(NamesIn(request.stop_gradients())));
  for (const std::string& name : request.grad_ys()) {
    ASSIGN_OR_RETURN(options.weights.emplace_back(), FindOptional(graph, name));
  }
  ASSIGN_OR_RETURN(const auto gradients, AddGradients(open->session, options));
  for (const auto& [values, indices] : gradients) {
    response.add_gradients(values.name());
    if (request.sparse()) response.add_indices(indices.node == nullptr ? "" : indices.name());
  }
  return absl::OkStatus();
}

absl::Status Minimize(const CallContext& call, const v1::MinimizeRequest& request,
                      v1::MinimizeResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  const Graph& graph = open->session.graph();
  ASSIGN_OR_RETURN(StepOptions options, DecodeStep(*open, request));
  options.freeze.assign(request.freeze().begin(), request.freeze().end());
  ASSIGN_OR_RETURN(const Edge loss, graph.FindTensor(request.loss()));
  std::vector<const Node*> handles;
  for (const std::string& name : request.variables()) {
    ASSIGN_OR_RETURN(handles.emplace_back(), FindHandle(graph, name));
  }
  return Encode(Minimize(open->session, loss, options, handles), response);
}

absl::Status ApplyGradients(const CallContext& call, const v1::ApplyGradientsRequest& request,
                            v1::MinimizeResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  const Graph& graph = open->session.graph();
  ASSIGN_OR_RETURN(const StepOptions options, DecodeStep(*open, request));
  std::vector<GivenGradient> gradients;
  for (const v1::ApplyGradientsRequest::Update& update : request.updates()) {
    GivenGradient& given = gradients.emplace_back();
    ASSIGN_OR_RETURN(given.handle, FindHandle(graph, update.variable()));
    ASSIGN_OR_RETURN(given.values, graph.FindTensor(update.gradient()));
    ASSIGN_OR_RETURN(given.indices, FindOptional(graph, update.indices()));
  }
  return Encode(ApplyGradients(open->session, gradients, options), response);
}

absl::Status AddLoss(const CallContext& call, const v1::AddLossRequest& request,
                     v1::AddLossResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  ASSIGN_OR_RETURN(const Edge output, ChooseOutput(*open, request.output()));
  ASSIGN_OR_RETURN(const LossNodes nodes,
                   AddStockLoss(*open, request.criterion(), output, request.name()));
  response.set_labels(nodes.labels);
  response.set_loss(nodes.loss);
  response.set_accuracy(nodes.accuracy);
  response.set_training_loss(nodes.training_loss);
  return absl::OkStatus();
}

}  // namespace

void AddTrainingMethods(Methods& methods) {
  methods.Add("AddGradients", AddGradients);
  methods.Add("AddLoss", AddLoss);
  methods.Add("Minimize", Minimize);
  methods.Add("ApplyGradients", ApplyGradients);
}

}  // namespace tensorweir::native
