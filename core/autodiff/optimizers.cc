#include "core/autodiff/optimizers.h"

#include <cmath>

#include "core/autodiff/gradients.h"

namespace tensorweir {
namespace {

struct Update {
  Expr variable;
  Expr gradient;
};

absl::Status Require(bool holds, std::string_view name, double value, std::string_view range) {
  if (holds && std::isfinite(value)) return absl::OkStatus();
  return InvalidArgument(name, " is ", value, ", but must be ", range);
}

absl::Status RequireNonNegative(std::string_view name, double value) {
  return Require(value >= 0, name, value, "finite and not negative");
}

absl::Status RequireDecay(std::string_view name, double value) {
  return Require(value >= 0 && value < 1, name, value, "in [0, 1)");
}

// Collects the nodes of one optimizer's step, and those that reset its state.
class StepBuilder {
 public:
  StepBuilder(GraphBuilder& builder, ShapeLookup shape_of, std::vector<Update> updates)
      : builder_(builder), shape_of_(shape_of), updates_(std::move(updates)) {}

  absl::Status Add(const Sgd& sgd) {
    RETURN_IF_ERROR(RequireNonNegative("learning_rate", sgd.learning_rate));
    for (const auto& [variable, gradient] : updates_) {
      builder_.WorkFor(variable.edge.node);
      steps_.push_back(Op("ResourceApplyGradientDescent",
                          {variable, ScalarLike(gradient, sgd.learning_rate), gradient}));
    }
    return absl::OkStatus();
  }

  absl::Status Add(const Adam& adam) {
    RETURN_IF_ERROR(RequireNonNegative("learning_rate", adam.learning_rate));
    RETURN_IF_ERROR(RequireDecay("beta1", adam.beta1));
    RETURN_IF_ERROR(RequireDecay("beta2", adam.beta2));
    RETURN_IF_ERROR(RequireNonNegative("epsilon", adam.epsilon));
    const Expr power1 = Power(adam.beta1);
    const Expr power2 = Power(adam.beta2);
    for (const auto& [variable, gradient] : updates_) {
      builder_.WorkFor(variable.edge.node);
      ASSIGN_OR_RETURN(const Dims shape, ShapeOfVariable(*variable.edge.node));
      const auto typed = [&](const Expr& x) {
        return Op("Cast", {x}, {{"DstT", gradient.dtype()}});
      };
      const auto scalar = [&](double value) { return ScalarLike(gradient, value); };
      steps_.push_back(
          Op("ResourceApplyAdam",
             {variable, State(gradient.dtype(), shape, 0), State(gradient.dtype(), shape, 0),
              typed(power1), typed(power2), scalar(adam.learning_rate), scalar(adam.beta1),
              scalar(adam.beta2), scalar(adam.epsilon), gradient}));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<TrainingNodes> Finish() {
    builder_.WorkFor(nullptr);
    TrainingNodes nodes{builder_.Group("step", steps_), builder_.Group("reset", resets_)};
    for (const Update& update : updates_) nodes.variables.push_back(update.variable.edge.node);
    RETURN_IF_ERROR(builder_.status());
    return nodes;
  }

 private:
  absl::StatusOr<Dims> ShapeOfVariable(const Node& handle) const {
    if (std::optional<Dims> shape = shape_of_(handle)) return *std::move(shape);
    const PartialShape& declared = handle.outputs[0].held->shape;
    if (declared.is_known()) return declared.dims();
    return handle.Blame(FailedPrecondition(
        "the optimizer needs its shape: set the `shape` attribute, or assign it first"));
  }

  // A new variable that the reset fills with `start`.
  Expr State(DType dtype, const Dims& shape, double start) {
    const Expr handle = builder_.Variable(dtype, shape);
    const Expr sizes = builder_.Constant(Tensor::Vector(DType::kInt64, shape));
    resets_.push_back(
        Op("AssignVariableOp", {handle, Op("Fill", {sizes, builder_.Scalar(dtype, start)})}));
    return handle;
  }

  // `base` raised to the number of the step, counted from 1.
  Expr Power(double base) {
    const Expr handle = State(DType::kFloat64, {}, base);
    const Expr power = Op("ReadVariableOp", {handle});
    steps_.push_back(Op("AssignVariableOp", {handle, base * power}));
    return power;
  }

  GraphBuilder& builder_;
  ShapeLookup shape_of_;
  std::vector<Update> updates_;
  std::vector<Expr> steps_;
  std::vector<Expr> resets_;
};

}  // namespace

absl::StatusOr<TrainingNodes> BuildMinimize(GraphBuilder& builder, const Edge& loss,
                                            const Optimizer& optimizer, ShapeLookup shape_of) {
  if (loss.info().shape.rank() > 0) {
    return loss.node->Blame(InvalidArgument("a loss must be a scalar, but has shape ",
                                            loss.info().shape, "; reduce it with Mean or Sum"));
  }
  std::vector<Edge> variables;
  for (const Node* node : DifferentiableAncestors({&loss, 1})) {
    if (node->op != nullptr && node->op_name == "VarHandleOp") variables.push_back({node, 0});
  }
  ASSIGN_OR_RETURN(const std::vector<Expr> gradients,
                   BuildGradients(builder, {&loss, 1}, variables));
  std::vector<Update> updates;
  for (size_t i = 0; i < variables.size(); ++i) {
    if (gradients[i]) updates.push_back({builder.Wrap(variables[i]), gradients[i]});
  }
  if (updates.empty())
    return loss.node->Blame(
        InvalidArgument("the loss has no gradient for any floating-point variable"));

  builder.WorkFor(nullptr);
  StepBuilder step(builder, shape_of, std::move(updates));
  RETURN_IF_ERROR(std::visit([&](const auto& kind) { return step.Add(kind); }, optimizer));
  return step.Finish();
}

}  // namespace tensorweir
