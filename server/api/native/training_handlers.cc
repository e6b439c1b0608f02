// The handlers for adding gradients and optimizers.
#include "core/graph/variables.h"
#include "core/training/training.h"
#include "server/api/native/methods.h"
#include "tensorweir/v1/training.pb.h"

namespace tensorweir::native {
namespace {

// Fields that are not set keep the defaults of `settings`.
template <typename Settings>
Settings WithRate(Settings settings, const auto& given) {
  if (given.has_learning_rate()) settings.learning_rate = given.learning_rate();
  return settings;
}

Adam DecodeAdam(Adam settings, const auto& given) {
  if (given.has_beta1()) settings.beta1 = given.beta1();
  if (given.has_beta2()) settings.beta2 = given.beta2();
  if (given.has_epsilon()) settings.epsilon = given.epsilon();
  return WithRate(settings, given);
}

Adam Decode(const v1::Optimizer::AdamW& given) {
  return DecodeAdam({.weight_decay = given.has_weight_decay() ? given.weight_decay() : 0.004},
                    given);
}

Momentum Decode(const v1::Optimizer::Momentum& given) {
  Momentum settings{.nesterov = given.nesterov()};
  if (given.has_momentum()) settings.momentum = given.momentum();
  return WithRate(settings, given);
}

Adadelta Decode(const v1::Optimizer::Adadelta& given) {
  Adadelta settings;
  if (given.has_rho()) settings.rho = given.rho();
  if (given.has_epsilon()) settings.epsilon = given.epsilon();
  return WithRate(settings, given);
}

Adagrad Decode(const v1::Optimizer::Adagrad& given) {
  Adagrad settings;
  if (given.has_initial_accumulator()) settings.initial_accumulator = given.initial_accumulator();
  return WithRate(settings, given);
}

RmsProp Decode(const v1::Optimizer::RmsProp& given) {
  RmsProp settings{.centered = given.centered()};
  if (given.has_decay()) settings.decay = given.decay();
  if (given.has_momentum()) settings.momentum = given.momentum();
  if (given.has_epsilon()) settings.epsilon = given.epsilon();
  return WithRate(settings, given);
}

absl::StatusOr<decltype(Optimizer::kind)> DecodeKind(const v1::Optimizer& proto) {
  if (proto.has_sgd()) return WithRate(Sgd(), proto.sgd());
  if (proto.has_adam()) return DecodeAdam({}, proto.adam());
  if (proto.has_adamw()) return Decode(proto.adamw());
  if (proto.has_momentum()) return Decode(proto.momentum());
  if (proto.has_adadelta()) return Decode(proto.adadelta());
  if (proto.has_adagrad()) return Decode(proto.adagrad());
  if (proto.has_rmsprop()) return Decode(proto.rmsprop());
  return InvalidArgument(R"(`optimizer` must be set, for example to {"adam": {}})");
}

Schedule Decode(const v1::Schedule& proto) {
  Schedule schedule{proto.warmup_steps()};
  if (proto.has_exponential())
    schedule.decay = Schedule::Exponential{proto.exponential().steps(), proto.exponential().rate(),
                                           proto.exponential().staircase()};
  if (proto.has_cosine())
    schedule.decay = Schedule::Cosine{proto.cosine().steps(), proto.cosine().floor()};
  return schedule;
}

absl::StatusOr<StepOptions> DecodeStep(OpenSession& open, const auto& request) {
  const Graph& graph = open.session.graph();
  const v1::Optimizer& proto = request.optimizer();
  StepOptions options{{.schedule = Decode(proto.schedule()),
                       .clip_norm = proto.clip_norm(),
                       .global_clip_norm = proto.global_clip_norm(),
                       .is_data_parallel = open.options.data_parallel}};
  ASSIGN_OR_RETURN(options.optimizer.kind, DecodeKind(proto));
  options.resumes = request.resume();
  if (!request.name().empty()) options.scope = request.name();
  if (!proto.learning_rate_tensor().empty()) {
    ASSIGN_OR_RETURN(options.optimizer.learning_rate,
                     graph.FindTensor(proto.learning_rate_tensor()));
  }
  if (!request.global_step().empty()) {
    ASSIGN_OR_RETURN(options.optimizer.global_step, FindHandle(graph, request.global_step()));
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
  ASSIGN_OR_RETURN(const StepOptions options, DecodeStep(*open, request));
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

}  // namespace

void AddTrainingMethods(Methods& methods) {
  methods.Add("AddGradients", AddGradients);
  methods.Add("Minimize", Minimize);
  methods.Add("ApplyGradients", ApplyGradients);
}

}  // namespace tensorweir::native
