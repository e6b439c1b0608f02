#include "core/autodiff/optimizers.h"

#include "core/autodiff/averaging.h"
#include "core/autodiff/step_size.h"
#include "core/graph/variables.h"

namespace tensorweir {

namespace {

using Exprs = std::vector<Expr>;

bool IsReference(const Node& handle) { return handle.op->outputs[0].is_ref; }

// Collects the nodes of one optimizer's step, and those that reset its state.
class StepBuilder {
 public:
  StepBuilder(GraphBuilder& builder, ShapeLookup shape_of)
      : builder_(builder), shape_of_(shape_of) {}

  absl::StatusOr<TrainingNodes> Build(std::vector<VariableUpdate> updates,
                                      const Optimizer& optimizer) {
    if (optimizer.is_data_parallel) AverageOverRanks(builder_, updates);
    RETURN_IF_ERROR(ClipGradients(optimizer, updates));
    RETURN_IF_ERROR(SetRate(optimizer));
    for (const VariableUpdate& update : updates) {
      update_ = &update;
      builder_.WorkFor(update.handle);
      nodes_.variables.push_back(update.handle);
      RETURN_IF_ERROR(std::visit([&](const auto& kind) { return Add(kind); }, optimizer.kind));
    }
    builder_.WorkFor(nullptr);
    if (counter_) {
      builder_.RunAfter({builder_.Group("updates", steps_)});
      steps_.push_back(
          Op(IsReference(*counter_.edge.node) ? "AssignAdd" : "AssignAddVariableOp",
             {counter_, builder_.Scalar(DeclaredValue(*counter_.edge.node).dtype, 1)}));
      builder_.RunAfter({});
    }
    nodes_.step = builder_.Group("step", steps_);
    nodes_.reset = builder_.Group("reset", resets_);
    nodes_.learning_rate = rate_.edge;
    RETURN_IF_ERROR(builder_.status());
    return nodes_;
  }

 private:
  absl::Status SetRate(const Optimizer& optimizer) {
    const double fixed =
        std::visit([](const auto& kind) { return kind.learning_rate; }, optimizer.kind);
    RETURN_IF_ERROR(RequireNonNegative("learning_rate", fixed));
    rate_ = optimizer.learning_rate ? builder_.Wrap(*optimizer.learning_rate)
                                    : builder_.Scalar(DType::kFloat64, fixed);
    if (!kFloatTypes.contains(rate_.dtype()) || rate_.shape().rank() > 0) {
      return rate_.edge.node->Blame(
          InvalidArgument("is ", rate_.dtype(), rate_.shape(),
                          ", but a learning rate must be a floating-point scalar"));
    }
    rate_ = Cast(rate_, DType::kFloat64);
    if (const Node* step = optimizer.global_step) {
      const TensorInfo& value = DeclaredValue(*step);
      if (!kIntegerTypes.contains(value.dtype) || value.shape.rank() > 0)
        return step->Blame(InvalidArgument("holds ", value.dtype, value.shape,
                                           ", but a global step must be an integer scalar"));
      counter_ = builder_.Wrap({step, 0});
    }
    if (optimizer.schedule.warmup_steps == 0 && optimizer.schedule.decay.index() == 0)
      return absl::OkStatus();
    if (!counter_) counter_ = State(nullptr, "step", {DType::kInt64}, 0);
    ASSIGN_OR_RETURN(const Expr factor,
                     ScheduleFactor(optimizer.schedule, Cast(Read(counter_), DType::kFloat64)));
    rate_ = rate_ * factor;
    return absl::OkStatus();
  }

  absl::Status Add(const Sgd&) {
    const auto& [values, indices] = update_->gradient;
    steps_.push_back(
        indices ? Op(Prefix() + "ScatterSub", {variable(), indices, Typed(rate_) * values})
                : Op(Prefix() + "ApplyGradientDescent", {variable(), Typed(rate_), values}));
    return absl::OkStatus();
  }

  absl::Status Add(const Momentum& settings) {
    RETURN_IF_ERROR(RequireNonNegative("momentum", settings.momentum));
    Apply("Momentum", {Slot("momentum", 0), Typed(rate_)}, {Scalar(settings.momentum)},
          {{"use_nesterov", settings.nesterov}});
    return absl::OkStatus();
  }

  absl::Status Add(const Adam& settings) {
    RETURN_IF_ERROR(RequireDecay("beta1", settings.beta1));
    RETURN_IF_ERROR(RequireDecay("beta2", settings.beta2));
    RETURN_IF_ERROR(RequireNonNegative("epsilon", settings.epsilon));
    RETURN_IF_ERROR(RequireNonNegative("weight_decay", settings.weight_decay));
    if (powers_.empty())
      powers_ = {Power("beta1_power", settings.beta1), Power("beta2_power", settings.beta2)};
    const Exprs inputs = {variable(),
                          Slot("m", 0),
                          Slot("v", 0),
                          Typed(powers_[0]),
                          Typed(powers_[1]),
                          Typed(rate_),
                          Scalar(settings.beta1),
                          Scalar(settings.beta2),
                          Scalar(settings.epsilon),
                          Dense(update_->gradient, variable())};
    if (settings.weight_decay > 0) {
      const Expr decay = Typed(settings.weight_decay * rate_) * Read(variable());
      builder_.RunAfter({inputs.back().edge.node});
      builder_.RunAfter({Op(IsReference(*update_->handle) ? "AssignSub" : "AssignSubVariableOp",
                            {variable(), decay})
                             .edge.node});
    }
    steps_.push_back(Op(Prefix() + "ApplyAdam", inputs));
    builder_.RunAfter({});
    return absl::OkStatus();
  }

  absl::Status Add(const Adadelta& settings) {
    RETURN_IF_ERROR(RequireDecay("rho", settings.rho));
    RETURN_IF_ERROR(RequireNonNegative("epsilon", settings.epsilon));
    Apply("Adadelta", {Slot("accum", 0), Slot("accum_update", 0), Typed(rate_),
                       Scalar(settings.rho), Scalar(settings.epsilon)});
    return absl::OkStatus();
  }

  absl::Status Add(const Adagrad& settings) {
    RETURN_IF_ERROR(RequirePositive("initial_accumulator", settings.initial_accumulator));
    Apply("Adagrad", {Slot("accumulator", settings.initial_accumulator), Typed(rate_)});
    return absl::OkStatus();
  }

  absl::Status Add(const RmsProp& settings) {
    RETURN_IF_ERROR(RequireDecay("decay", settings.decay));
    RETURN_IF_ERROR(RequireNonNegative("momentum", settings.momentum));
    RETURN_IF_ERROR(RequireNonNegative("epsilon", settings.epsilon));
    Exprs inputs = {Slot("rms", 1),         Slot("momentum", 0),       Typed(rate_),
                    Scalar(settings.decay), Scalar(settings.momentum), Scalar(settings.epsilon)};
    if (settings.centered) inputs.insert(inputs.begin(), Slot("mg", 0));
    Apply(settings.centered ? "CenteredRMSProp" : "RMSProp", inputs);
    return absl::OkStatus();
  }

  // The op's inputs are the variable, `before`, the gradient with any indices, and `after`.
  void Apply(const std::string& name, Exprs before, const Exprs& after = {},
             NamedAttrs attrs = {}) {
    const auto& [values, indices] = update_->gradient;
    before.insert(before.begin(), variable());
    before.push_back(values);
    if (indices) before.push_back(indices);
    before.insert(before.end(), after.begin(), after.end());
    steps_.push_back(
        Op(Prefix() + (indices ? "SparseApply" : "Apply") + name, before, std::move(attrs)));
  }

  Expr variable() const { return builder_.Wrap({update_->handle, 0}); }
  DType dtype() const { return DeclaredValue(*update_->handle).dtype; }
  std::string Prefix() const { return IsReference(*update_->handle) ? "" : "Resource"; }
  Expr Scalar(double value) const { return builder_.Scalar(dtype(), value); }
  Expr Typed(const Expr& x) const { return Cast(x, dtype()); }
  static Expr Read(const Expr& handle) {
    return Op(handle.dtype() == DType::kResource ? "ReadVariableOp" : "Snapshot", {handle});
  }

  Expr Slot(const std::string& name, double start) {
    const Node& handle = *update_->handle;
    const PartialShape shape = shape_of_(handle) ? *shape_of_(handle) : DeclaredValue(handle).shape;
    if (!shape.is_known())
      builder_.Fail(handle.Blame(FailedPrecondition(
          "the optimizer needs its shape: set the `shape` attribute, or assign it first")));
    return State(&handle, name, {dtype(), shape.dims()}, start);
  }

  // A new variable that the reset fills with `start`. It is a reference if its owner is.
  Expr State(const Node* owner, const std::string& name, const TensorType& type, double start) {
    const bool by_reference = owner != nullptr && IsReference(*owner);
    const Expr handle = builder_.Variable(type.dtype, type.shape, name,
                                          by_reference ? "VariableV2" : "VarHandleOp");
    if (!handle) return handle;
    const Expr value = Op("Fill", {builder_.Constant(Tensor::Vector(DType::kInt64, type.shape)),
                                   builder_.Scalar(type.dtype, start)});
    resets_.push_back(builder_.NamedOp(handle.edge.node->name + "/Assign",
                                       by_reference ? "Assign" : "AssignVariableOp",
                                       {handle, value}));
    builder_.edit().AddToCollection(kOptimizerVariables, *handle.edge.node);
    nodes_.slots.push_back({owner, name, handle.edge.node});
    return handle;
  }

  // `base` raised to the number of the step, counted from 1.
  Expr Power(const std::string& name, double base) {
    builder_.WorkFor(nullptr);
    const Expr handle = State(nullptr, name, {DType::kFloat64}, base);
    const Expr power = Op("ReadVariableOp", {handle});
    steps_.push_back(Op("AssignVariableOp", {handle, base * power}));
    builder_.WorkFor(update_->handle);
    return power;
  }

  GraphBuilder& builder_;
  ShapeLookup shape_of_;
  const VariableUpdate* update_ = nullptr;  // The one being added.
  Expr rate_;
  Expr counter_;
  Exprs powers_;
  Exprs steps_;
  Exprs resets_;
  TrainingNodes nodes_;
};

absl::Status CheckUpdate(const VariableUpdate& update) {
  const TensorInfo& value = DeclaredValue(*update.handle);
  const auto& [values, indices] = update.gradient;
  if (!kFloatTypes.contains(value.dtype))
    return InvalidArgument("holds ", value.dtype,
                           ", but only floating-point variables can be trained");
  if (values.dtype() != value.dtype || (!indices && !values.shape().IsCompatible(value.shape))) {
    return InvalidArgument("holds ", value.dtype, value.shape, ", but its gradient is ",
                           values.dtype(), values.shape());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TrainingNodes> BuildStep(GraphBuilder& builder, std::vector<VariableUpdate> updates,
                                        const Optimizer& optimizer, ShapeLookup shape_of) {
  if (updates.empty()) return InvalidArgument("a step needs at least one variable");
  absl::flat_hash_set<const Node*> seen;
  for (const VariableUpdate& update : updates) {
    if (!seen.insert(update.handle).second)
      return update.handle->Blame(InvalidArgument("is listed twice"));
    RETURN_IF_ERROR(update.handle->Blame(CheckUpdate(update)));
  }
  builder.WorkFor(nullptr);
  return StepBuilder(builder, shape_of).Build(std::move(updates), optimizer);
}

}  // namespace tensorweir
