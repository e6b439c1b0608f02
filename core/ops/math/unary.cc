// Elementwise functions of one tensor.

#include <numbers>

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using ir::Fn;

OpDef& Unary(OpRegistry& ops, const std::string& name, DTypeSet types,
             std::function<Array(const Array&)> f) {
  return ops.Add(name + "(x: T) -> (y: T)")
      .Type("T", types)
      .Shape(SameAsInput)
      .Lower([f = std::move(f)](Lowering& l) {
        return l.Set(Cast(f(Widen(l.input(0))), l.input(0).dtype));
      })
      .Batches(kAnyInputs);
}

OpDef& Unary(OpRegistry& ops, const std::string& name, DTypeSet types, Fn fn) {
  return Unary(ops, name, types, [fn](const Array& x) { return Apply(fn, {x}); });
}

// Returns the gradient rule of a function whose gradient is `f(x, y, dy)`.
OpDef::GradientRule Chain(Expr (*f)(Expr x, Expr y, Expr dy)) {
  return [f](Backprop& g) { g.Set(0, f(g.input(), g.output(), g.grad())); };
}

// Declares NAMEGrad(y, dy) = dy * slope(y), which TensorFlow's gradients use for functions whose
// derivative is cheapest from their result. `curvature` is the derivative of `slope`.
OpDef::GradientRule ByResult(OpRegistry& ops, const std::string& name,
                             Array (*slope)(const Array& y), Expr (*curvature)(Expr y)) {
  const std::string op = name + "Grad";
  ops.Add(op + "(y: T, dy: T) -> (z: T)")
      .Summary("The gradient of " + name + ", from its result.")
      .Type("T", kFloatTypes)
      .Shape(AllInputsAlike)
      .Lower([slope](Lowering& l) {
        return l.Set(Cast(Widen(l.input(1)) * slope(Widen(l.input(0))), l.input(0).dtype));
      })
      .Gradient([op, curvature](Backprop& g) {
        g.Set(0, g.grad() * g.input(1) * curvature(g.input(0)));
        g.Set(1, Op(op, {g.input(0), g.grad()}));
      });
  return [op](Backprop& g) { g.Set(0, Op(op, {g.output(), g.grad()})); };
}

Expr ErfSlope(const Expr& x) { return 2 * std::numbers::inv_sqrtpi * Op("Exp", {-(x * x)}); }

// Reflects to positive arguments, steps up by 6, and ends with the asymptotic series.
Expr Trigamma(const Expr& x) {
  const Expr positive = IsPositive(x);
  Expr z = Select(positive, x, 1 - x);
  Expr sum = ScalarLike(x, 0);
  for (int i = 0; i < 6; ++i, z = 1 + z) sum = sum + 1 / (z * z);
  Expr series = ScalarLike(x, 0);
  for (double bernoulli : {5.0 / 66, -1.0 / 30, 1.0 / 42, -1.0 / 30, 1.0 / 6})
    series = (bernoulli + series) / (z * z);
  sum = sum + (1 + (0.5 / z + series)) / z;
  const Expr reflection =
      std::numbers::pi / Op("Sin", {std::numbers::pi * Select(positive, ScalarLike(x, 0.5), x)});
  return Select(positive, sum, reflection * reflection - sum);
}

void DeclareTranscendentals(OpRegistry& ops) {
  Unary(ops, "Log1p", kFloatTypes, Fn::kLog1p)
      .Summary("log(1 + x), accurate near 0.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy / (1 + x); }));
  Unary(ops, "Expm1", kFloatTypes, Fn::kExpm1)
      .Summary("exp(x) - 1, accurate near 0.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * Op("Exp", {x}); }));
  Unary(ops, "Sin", kFloatTypes, Fn::kSin)
      .Summary("The sine.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * Op("Cos", {x}); }));
  Unary(ops, "Cos", kFloatTypes, Fn::kCos)
      .Summary("The cosine.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return -dy * Op("Sin", {x}); }));
  Unary(ops, "Tan", kFloatTypes, Fn::kTan)
      .Summary("The tangent.")
      .Gradient(Chain([](Expr, Expr y, Expr dy) { return dy * (1 + y * y); }));
  Unary(ops, "Asin", kFloatTypes, Fn::kAsin)
      .Summary("The inverse sine.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * Op("Rsqrt", {1 - x * x}); }));
  Unary(ops, "Acos", kFloatTypes, Fn::kAcos)
      .Summary("The inverse cosine.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return -dy * Op("Rsqrt", {1 - x * x}); }));
  Unary(ops, "Atan", kFloatTypes, Fn::kAtan)
      .Summary("The inverse tangent.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy / (1 + x * x); }));
  Unary(ops, "Sinh", kFloatTypes, Fn::kSinh)
      .Summary("The hyperbolic sine.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * Op("Cosh", {x}); }));
  Unary(ops, "Cosh", kFloatTypes, Fn::kCosh)
      .Summary("The hyperbolic cosine.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * Op("Sinh", {x}); }));
  Unary(ops, "Asinh", kFloatTypes, Fn::kAsinh)
      .Summary("The inverse hyperbolic sine.")
      .Gradient(Chain([](Expr, Expr y, Expr dy) { return dy / Op("Cosh", {y}); }));
  Unary(ops, "Acosh", kFloatTypes, Fn::kAcosh)
      .Summary("The inverse hyperbolic cosine.")
      .Gradient(Chain([](Expr, Expr y, Expr dy) { return dy / Op("Sinh", {y}); }));
  Unary(ops, "Atanh", kFloatTypes, Fn::kAtanh)
      .Summary("The inverse hyperbolic tangent.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy / (1 - x * x); }));
  Unary(ops, "Erf", kFloatTypes, Fn::kErf)
      .Summary("The error function.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * ErfSlope(x); }));
  Unary(ops, "Erfc", kFloatTypes, Fn::kErfc)
      .Summary("1 - erf(x), accurate for large x.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return -dy * ErfSlope(x); }));
  Unary(ops, "Lgamma", kFloatTypes, Fn::kLgamma)
      .Summary("The logarithm of the magnitude of the gamma function.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * Op("Digamma", {x}); }));
  Unary(ops, "Digamma", kFloatTypes, Fn::kDigamma)
      .Summary("The derivative of Lgamma.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * Trigamma(x); }));
}

void Declare(OpRegistry& ops) {
  constexpr DTypeSet kSignedNumbers = kFloatTypes | kSignedTypes;
  Unary(ops, "Neg", kSignedNumbers, Fn::kNeg).Summary("-x").Gradient(Chain([](Expr, Expr, Expr dy) {
    return -dy;
  }));
  Unary(ops, "Abs", kSignedNumbers, Fn::kAbs)
      .Summary("|x|")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * Op("Sign", {x}); }));
  Unary(ops, "Sign", kSignedNumbers, Fn::kSign).Summary("-1, 0 or 1.").NoGradient();
  Unary(ops, "Floor", kFloatTypes, Fn::kFloor).Summary("Rounds down.").NoGradient();
  Unary(ops, "Square", kNumberTypes, Square)
      .Summary("x * x")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * (2 * x); }));
  Unary(ops, "Exp", kFloatTypes, Fn::kExp)
      .Summary("e to the power x.")
      .Gradient(Chain([](Expr, Expr y, Expr dy) { return dy * y; }));
  Unary(ops, "Log", kFloatTypes, Fn::kLog)
      .Summary("The natural logarithm.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy / x; }));
  Unary(ops, "Sqrt", kFloatTypes, Fn::kSqrt)
      .Summary("The square root.")
      .Gradient(ByResult(
          ops, "Sqrt", [](const Array& y) { return 0.5 / y; },
          [](Expr y) { return -0.5 / (y * y); }));
  Unary(ops, "Rsqrt", kFloatTypes, [](const Array& x) { return 1 / Sqrt(x); })
      .Summary("1 / sqrt(x)")
      .Gradient(ByResult(
          ops, "Rsqrt", [](const Array& y) { return -0.5 * y * y * y; },
          [](Expr y) { return -1.5 * y * y; }));
  Unary(ops, "Reciprocal", kFloatTypes, [](const Array& x) { return 1 / x; })
      .Summary("1 / x")
      .Gradient(ByResult(
          ops, "Reciprocal", [](const Array& y) { return -(y * y); },
          [](Expr y) { return -2 * y; }));
  Unary(ops, "Tanh", kFloatTypes, Fn::kTanh)
      .Summary("The hyperbolic tangent.")
      .Gradient(ByResult(
          ops, "Tanh", [](const Array& y) { return 1 - y * y; }, [](Expr y) { return -2 * y; }));
  Unary(ops, "Sigmoid", kFloatTypes, Fn::kSigmoid)
      .Summary("1 / (1 + exp(-x))")
      .Gradient(ByResult(
          ops, "Sigmoid", [](const Array& y) { return y * (1 - y); },
          [](Expr y) { return 1 - 2 * y; }));

  Unary(ops, "Ceil", kFloatTypes, Fn::kCeil).Summary("Rounds up.").NoGradient();
  Unary(ops, "Rint", kFloatTypes, Fn::kRint)
      .Summary("The nearest integer; halves go to the even one.")
      .NoGradient();
  Unary(ops, "Round", kNumberTypes, Fn::kRint)
      .Summary("The nearest integer; halves go to the even one.")
      .NoGradient();
  DeclareTranscendentals(ops);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
