// Activation functions of neural networks, with the ops that their gradients use.
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using ir::Fn;

constexpr double kSeluScale = 1.0507009873554804934;
constexpr double kSeluLimit = 1.7580993408473768599;  // Selu tends to minus this.

// NAMEGrad takes the gradient, and the activation's input or, where that is cheaper, its output.
enum class From : uint8_t { kFeatures, kOutputs };

// Declares NAME and NAMEGrad. `curvature` is the derivative of the slope by NAMEGrad's second
// input, or null where that is zero.
std::pair<OpDef&, OpDef&> Activation(OpRegistry& ops, const std::string& name, std::string summary,
                                     DTypeSet types, From from, OpDef::LowerRule forward,
                                     OpDef::LowerRule backward,
                                     Expr (*curvature)(const Expr& x) = nullptr) {
  const std::string helper = name + "Grad";
  OpDef& op = ops.Add(name + "(features: T) -> (activations: T)")
                  .Summary(std::move(summary))
                  .Type("T", types)
                  .Shape(SameAsInput)
                  .Lower(std::move(forward))
                  .Batches(kAnyInputs)
                  .Gradient([=](Backprop& g) {
                    g.Set(0, Op(helper, {g.grad(), from == From::kOutputs ? g.output() : g.input()},
                                g.options()));
                  });
  const std::string second = from == From::kOutputs ? "outputs" : "features";
  OpDef& gradient = ops.Add(helper + "(gradients: T, " + second + ": T) -> (backprops: T)")
                        .Summary("The gradient of " + name + ".")
                        .Type("T", types)
                        .Shape(AllInputsAlike)
                        .Lower(std::move(backward))
                        .Gradient([=](Backprop& g) {
                          g.Set(0, Op(helper, {g.grad(), g.input(1)}, g.options()));
                          if (curvature != nullptr)
                            g.Set(1, g.grad() * g.input(0) * curvature(g.input(1)));
                        });
  return {op, gradient};
}

Array Expm1(const Array& x) { return Apply(Fn::kExpm1, {x}); }
Expr OneIfNegative(const Expr& y) { return Cast(IsPositive(-y), y.dtype()); }

// Sets the output to `x` where `sign` is positive, and alpha times it elsewhere.
absl::Status Leak(Lowering& l, const Array& sign, const Array& x) {
  return l.Set(Select(sign > 0, x, x * l.attr<float>("alpha")));
}

void Declare(OpRegistry& ops) {
  using enum From;
  Activation(
      ops, "Relu", "max(features, 0)", kNumberTypes, kOutputs,
      Formula([](const Array& x) { return Max(x, 0); }),
      Formula([](const Array& dy, const Array& x) { return Apply(Fn::kIfPositive, {x, dy}); }));
  Activation(
      ops, "Relu6", "min(max(features, 0), 6)", kNumberTypes, kOutputs,
      Formula([](const Array& x) { return Min(Max(x, 0), 6); }),
      Formula([](const Array& dy, const Array& x) { return Select((x > 0) & (x < 6), dy, 0); }));
  const auto [leaky, leaky_gradient] = Activation(
      ops, "LeakyRelu", "The features where positive, and alpha times them elsewhere.", kFloatTypes,
      kFeatures, [](Lowering& l) { return Leak(l, l.input(0), l.input(0)); },
      [](Lowering& l) { return Leak(l, l.input(1), l.input(0)); });
  leaky.Optional("alpha", 0.2F);
  leaky_gradient.Optional("alpha", 0.2F);
  Activation(
      ops, "Elu", "The features where positive, and exp(features) - 1 elsewhere.", kFloatTypes,
      kOutputs, Formula([](const Array& x) { return Select(x < 0, Expm1(x), x); }),
      Formula([](const Array& dy, const Array& y) { return Select(y < 0, dy * (y + 1), dy); }),
      OneIfNegative);
  Activation(ops, "Selu", "Elu, scaled so that layers keep their mean and variance.", kFloatTypes,
             kOutputs, Formula([](const Array& x) {
               return Select(x < 0, kSeluLimit * Expm1(x), kSeluScale * x);
             }),
             Formula([](const Array& dy, const Array& y) {
               return dy * Select(y < 0, y + kSeluLimit, kSeluScale);
             }),
             OneIfNegative);
  Activation(ops, "Softplus", "log(1 + exp(features))", kFloatTypes, kFeatures,
             Formula([](const Array& x) { return Max(x, 0) + Apply(Fn::kLog1p, {Exp(-Abs(x))}); }),
             Formula([](const Array& dy, const Array& x) { return dy * Apply(Fn::kSigmoid, {x}); }),
             [](const Expr& x) { return Op("Sigmoid", {x}) * Op("Sigmoid", {-x}); });
  Activation(ops, "Softsign", "features / (1 + abs(features))", kFloatTypes, kFeatures,
             Formula([](const Array& x) { return x / (1 + Abs(x)); }),
             Formula([](const Array& dy, const Array& x) { return dy / Square(1 + Abs(x)); }),
             [](const Expr& x) {
               return -2 * Op("Sign", {x}) / Op("Pow", {1 + Op("Abs", {x}), ScalarLike(x, 3)});
             });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
