// Activation functions, and the softmax family.

#include "core/formats/onnx/nn/gates.h"
#include "core/formats/onnx/support/arithmetic.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// Returns the rule of an op that is a formula of its input, which 16-bit floats round only once.
Rule Activation(Expr (*formula)(OnnxNode& n, const Expr& x)) {
  return [formula](OnnxNode& n) {
    return n.Set(Cast(formula(n, Widen(n.input())), n.input().dtype()));
  };
}

// Only the negative part reaches Expm1, so that no overflow spoils the gradient.
Expr Exponential(const Expr& x, double alpha, double rate = 1) {
  const Expr positive = IsPositive(x);
  return Select(positive, x, alpha * Op("Expm1", {rate * ZeroIf(positive, x)}));
}

Expr Shrink(OnnxNode& n, const Expr& input) {
  const Expr x = AsReal(input);
  const double bias = n.Float("bias", 0);
  const double limit = n.Float("lambd", 0.5);
  return Select(Less(x, ScalarLike(x, -limit)), bias + x,
                ZeroUnless(Less(ScalarLike(x, limit), x), -bias + x));
}

Expr Hardmax(const Expr& x) {
  const Expr first = Op("ArgMax", {x, Int64(x, -1)});
  return Op("OneHot", {first, AsInts(Dim(x, -1)), ScalarLike(x, 1), ScalarLike(x, 0)});
}

// Returns the rule of an op that applies `rowwise` along an axis. Before opset 13 that means all
// the axes from it on, taken as one.
Rule OverRows(std::function<Expr(const Expr&)> rowwise) {
  return [rowwise = std::move(rowwise)](OnnxNode& n) {
    const Expr x = n.input();
    const int64_t axis = n.Int("axis", n.opset() < 13 ? 1 : -1);
    if (n.opset() >= 13 || axis == -1 || axis == x.shape().rank() - 1)
      return n.Set(SwapAxes(rowwise(SwapAxes(x, axis, -1)), axis, -1));
    const Expr shape = Shape64(x);
    const Expr length = Reduce("Prod", SliceAxis(shape, 0, axis), Int64(x, 0));
    return n.Set(
        Reshape(rowwise(Reshape(x, Concat({SliceAxis(shape, 0, 0, axis), length}))), shape));
  };
}

void Declare(Rules& rules) {
  for (const char* op : {"Relu", "Sigmoid", "Softplus", "Softsign"})
    rules.Add(op, [op](OnnxNode& n) { return n.Set(Arithmetic(op, {n.input()})); });
  rules.Add("LeakyRelu", [](OnnxNode& n) {
    return n.Set(Op("LeakyRelu", {n.input()}, {{"alpha", n.Float("alpha", 0.01F)}}));
  });
  rules.Add("PRelu", [](OnnxNode& n) {
    const Expr x = n.input();
    return n.Set(Select(IsNegative(x), x * n.input(1), x));
  });
  rules.Add("Elu", Activation([](OnnxNode& n, const Expr& x) {
              return Exponential(x, n.Float("alpha", 1));
            }));
  rules.Add("Celu", Activation([](OnnxNode& n, const Expr& x) {
              return Exponential(x, n.Float("alpha", 1), 1.0 / n.Float("alpha", 1));
            }));
  rules.Add("Selu", Activation([](OnnxNode& n, const Expr& x) {
              return n.Float("gamma", 1.05070102F) * Exponential(x, n.Float("alpha", 1.67326319F));
            }));
  rules.Add("HardSigmoid", Activation([](OnnxNode& n, const Expr& x) {
              return Clamp(n.Float("beta", 0.5) + n.Float("alpha", 0.2F) * x, 0, 1);
            }));
  rules.Add("HardSwish", Activation([](OnnxNode&, const Expr& x) {
              return x * Clamp(0.5 + 1.0 / 6 * x, 0, 1);
            }));
  rules.Add("Swish",
            Activation([](OnnxNode& n, const Expr& x) { return Swish(x, n.Float("alpha", 1)); }));
  rules.Add("Mish", Activation([](OnnxNode&, const Expr& x) {
              return x * Op("Tanh", {Op("Softplus", {x})});
            }));
  rules.Add("ThresholdedRelu", Activation([](OnnxNode& n, const Expr& x) {
              return ZeroUnless(Less(ScalarLike(x, n.Float("alpha", 1)), x), x);
            }));
  rules.Add("Gelu", Activation(Gelu));
  rules.Add("Shrink", Activation(Shrink));
  for (const char* op : {"Softmax", "LogSoftmax"})
    rules.Add(op, OverRows([op](const Expr& x) { return Arithmetic(op, {x}); }));
  rules.Add("Hardmax", OverRows(Hardmax));
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
