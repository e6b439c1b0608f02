// Optimizer steps.

#include "core/ops/support/op.h"
#include "core/ops/support/update.h"

namespace tensorweir {
namespace {

void GradientDescent(const Node&, UpdateInputs& t) { t["var"] = t["var"] - t["alpha"] * t["grad"]; }

void Momentum(const Node& node, UpdateInputs& t) {
  t["accum"] = t["accum"] * t["momentum"] + t["grad"];
  t["var"] = t["var"] - (node.attr<bool>("use_nesterov") ? t["grad"] + t["accum"] * t["momentum"]
                                                         : t["accum"]) *
                            t["lr"];
}

void KerasMomentum(const Node& node, UpdateInputs& t) {
  t["accum"] = t["accum"] * t["momentum"] - t["grad"] * t["lr"];
  t["var"] =
      t["var"] + (node.attr<bool>("use_nesterov") ? t["accum"] * t["momentum"] - t["grad"] * t["lr"]
                                                  : t["accum"]);
}

// Moves a running average toward `value`.
void Track(Array& average, const Array& value, const Array& decay) {
  average = average + (value - average) * (1 - decay);
}

void Adam(const Node& node, UpdateInputs& t) {
  const Array rate = t["lr"] * Sqrt(1 - t["beta2_power"]) / (1 - t["beta1_power"]);
  // Scalars come first, so that the rest fuses into one kernel.
  const Array forget1 = 1 - t["beta1"];
  const Array forget2 = 1 - t["beta2"];
  t["m"] = t["m"] + (t["grad"] - t["m"]) * forget1;
  t["v"] = t["v"] + (Square(t["grad"]) - t["v"]) * forget2;
  const bool amsgrad = t.contains("vhat");
  if (amsgrad) t["vhat"] = Max(t["vhat"], t["v"]);
  const Array direction = !amsgrad && node.attr<bool>("use_nesterov")
                              ? t["grad"] * forget1 + t["beta1"] * t["m"]
                              : t["m"];
  t["var"] = t["var"] - direction * rate / (Sqrt(t[amsgrad ? "vhat" : "v"]) + t["epsilon"]);
}

void AdaMax(const Node&, UpdateInputs& t) {
  Track(t["m"], t["grad"], t["beta1"]);
  t["v"] = Max(t["beta2"] * t["v"], Abs(t["grad"]));
  t["var"] = t["var"] - t["lr"] / (1 - t["beta1_power"]) * (t["m"] / (t["v"] + t["epsilon"]));
}

void Adadelta(const Node&, UpdateInputs& t) {
  Track(t["accum"], Square(t["grad"]), t["rho"]);
  const Array step =
      Sqrt(t["accum_update"] + t["epsilon"]) / Sqrt(t["accum"] + t["epsilon"]) * t["grad"];
  t["var"] = t["var"] - step * t["lr"];
  Track(t["accum_update"], Square(step), t["rho"]);
}

void Adagrad(const Node& node, UpdateInputs& t) {
  if (node.attr<bool>("update_slots")) t["accum"] = t["accum"] + Square(t["grad"]);
  const Array root = Sqrt(t["accum"]);
  t["var"] = t["var"] - t["grad"] * t["lr"] / (t.contains("epsilon") ? root + t["epsilon"] : root);
}

void RmsProp(const Node&, UpdateInputs& t) {
  Track(t["ms"], Square(t["grad"]), t["rho"]);
  const bool centered = t.contains("mg");
  if (centered) Track(t["mg"], t["grad"], t["rho"]);
  t["mom"] =
      t["mom"] * t["momentum"] +
      t["grad"] * t["lr"] / Sqrt((centered ? t["ms"] - Square(t["mg"]) : t["ms"]) + t["epsilon"]);
  t["var"] = t["var"] - t["mom"];
}

// Returns x, moved toward zero by `amount` but not past it (soft thresholding).
Array Shrink(const Array& x, const Array& amount) { return x - Max(Min(x, amount), -amount); }

void ProximalStep(UpdateInputs& t, const Array& rate) {
  t["var"] = Shrink(t["var"] - t["grad"] * rate, Max(t["l1"], 0) * rate) / (1 + t["l2"] * rate);
}

void CheckRegularizers(UpdateInputs& t) {
  Ensure((t["l1"] >= 0) & (t["l2"] >= 0), "'l1' and 'l2' must not be negative");
}

void ProximalAdagrad(const Node&, UpdateInputs& t) {
  CheckRegularizers(t);
  Ensure(t["lr"] > 0, "'lr' must be positive");
  t["accum"] = t["accum"] + Square(t["grad"]);
  ProximalStep(t, t["lr"] / Sqrt(t["accum"]));
}

void AdagradDa(const Node&, UpdateInputs& t) {
  Array& sum = t["gradient_accumulator"];
  Array& squares = t["gradient_squared_accumulator"];
  sum = sum + t["grad"];
  squares = squares + Square(t["grad"]);
  const Array step = Cast(t["global_step"], sum.dtype);
  t["var"] =
      -t["lr"] * Shrink(sum, step * Max(t["l1"], 0)) / (t["l2"] * step * t["lr"] + Sqrt(squares));
}

void Ftrl(const Node& node, UpdateInputs& t) {
  const bool scaled = node.attr<bool>("multiply_linear_by_lr");
  CheckRegularizers(t);
  Ensure((scaled ? t["lr"] >= 0 : t["lr"] > 0) & (t["lr_power"] <= 0),
         "'lr' must be positive, and 'lr_power' must not be");
  Array grad = t["grad"];
  if (t.contains("l2_shrinkage")) {
    Ensure(t["l2_shrinkage"] >= 0, "'l2_shrinkage' must not be negative");
    grad = grad + 2 * t["l2_shrinkage"] * t["var"];
  }
  const Array before = Pow(t["accum"], -t["lr_power"]);
  t["accum"] = t["accum"] + Square(t["grad"]);
  const Array after = Pow(t["accum"], -t["lr_power"]);
  // The two forms differ by a factor of the rate in `linear`.
  const auto up = [&](const Array& x) { return scaled ? x * t["lr"] : x; };
  const auto down = [&](const Array& x) { return scaled ? x : x / t["lr"]; };
  t["linear"] = t["linear"] + (up(grad) - down(after - before) * t["var"]);
  const Array excess = Shrink(t["linear"], up(t["l1"]));
  t["var"] = Select(IsZero(excess), 0, -excess / (down(after) + 2 * up(t["l2"])));
}

void Declare(OpRegistry& ops) {
  const NamedAttrs nesterov = {{"use_nesterov", false}};
  const NamedAttrs slots = {{"update_slots", true}};
  const NamedAttrs by_rate = {{"multiply_linear_by_lr", false}};
  const std::string adam_inputs = "beta1_power beta2_power lr beta1 beta2 epsilon grad";
  const Update updates[] = {
      {"GradientDescent", "var -= alpha * delta", "var", "alpha delta", GradientDescent},
      {"Momentum", "One step of gradient descent with momentum.", "var accum",
       "lr grad indices momentum", Momentum, nesterov},
      {"KerasMomentum", "One step with momentum, which includes the rate.", "var accum",
       "lr grad indices momentum", KerasMomentum, nesterov, false},
      {"Adam", "One step of Adam. The powers are the betas raised to the step's number.", "var m v",
       adam_inputs, Adam, nesterov},
      {"AdamWithAmsgrad",
       "One step of Adam, by the largest v so far.",
       "var m v vhat",
       adam_inputs,
       Adam,
       {},
       false},
      {"AdaMax", "One step of AdaMax.", "var m v", "beta1_power lr beta1 beta2 epsilon grad",
       AdaMax},
      {"Adadelta", "One step of Adadelta.", "var accum accum_update", "lr rho epsilon grad indices",
       Adadelta},
      {"Adagrad", "One step of Adagrad.", "var accum", "lr grad indices", Adagrad, slots},
      {"AdagradV2", "One step of Adagrad, with an epsilon.", "var accum", "lr epsilon grad indices",
       Adagrad, slots},
      {"AdagradDA", "One step of Adagrad with dual averaging.",
       "var gradient_accumulator gradient_squared_accumulator", "grad indices lr l1 l2 global_step",
       AdagradDa},
      {"RMSProp", "One step of RMSProp.", "var ms mom", "lr rho momentum epsilon grad indices",
       RmsProp},
      {"CenteredRMSProp", "One step of RMSProp, by the gradient's variance.", "var mg ms mom",
       "lr rho momentum epsilon grad indices", RmsProp},
      {"ProximalGradientDescent", "One step of gradient descent with L1 and L2 shrinkage.", "var",
       "alpha l1 l2 grad indices",
       [](const Node&, UpdateInputs& t) { ProximalStep(t, t["alpha"]); }},
      {"ProximalAdagrad", "One step of Adagrad with L1 and L2 shrinkage.", "var accum",
       "lr l1 l2 grad indices", ProximalAdagrad},
      {"Ftrl", "One step of follow-the-regularized-leader.", "var accum linear",
       "grad indices lr l1 l2 lr_power", Ftrl, by_rate},
      {"FtrlV2", "One step of Ftrl, with an L2 penalty in the loss.", "var accum linear",
       "grad indices lr l1 l2 l2_shrinkage lr_power", Ftrl, by_rate},
  };
  for (const Update& update : updates) DeclareUpdate(ops, update);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
