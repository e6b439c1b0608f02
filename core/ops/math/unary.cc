// Elementwise functions of one tensor.

#include <numbers>

#include "core/ops/math/complex_rules.h"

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
  return Holomorphic([f](Backprop& g) { g.Set(0, f(g.input(), g.output(), g.grad())); });
}

// Declares NAMEGrad(y, dy) = dy * slope(y), which TensorFlow's gradients use for functions whose
// derivative is cheapest from their result. `curvature` is the derivative of `slope`. Some of these
// ops conjugate a complex y, and the others leave that to their caller.
OpDef::GradientRule ByResult(OpRegistry& ops, const std::string& name,
                             Array (*slope)(const Array& y), Expr (*curvature)(Expr y),
                             bool conjugates = true) {
  const std::string op = name + "Grad";
  const auto own = [conjugates](const auto& y) { return conjugates ? Conjugate(y) : y; };
  ops.Add(op + "(y: T, dy: T) -> (z: T)")
      .Summary("The gradient of " + name + ", from its result.")
      .Type("T", kRealOrComplexTypes)
      .Shape(AllInputsAlike)
      .Lower([=](Lowering& l) {
        return SetResult(l, Widen(l.input(1)) * slope(own(Widen(l.input(0)))));
      })
      .Gradient([=](Backprop& g) {
        g.Set(0, own(g.grad() * Conjugate(g.input(1) * curvature(own(g.input(0))))));
        g.Set(1, Op(op, {Conjugate(g.input(0)), g.grad()}));
      });
  return [=](Backprop& g) {
    g.Set(0, Op(op, {conjugates ? g.output() : Conjugate(g.output()), g.grad()}));
  };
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
  Unary(ops, "Log1p", kRealOrComplexTypes, Fn::kLog1p)
      .Summary("log(1 + x), accurate near 0.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy / (1 + x); }));
  Unary(ops, "Expm1", kRealOrComplexTypes, Fn::kExpm1)
      .Summary("exp(x) - 1, accurate near 0.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * Op("Exp", {x}); }));
  Unary(ops, "Sin", kRealOrComplexTypes, Fn::kSin)
      .Summary("The sine.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * Op("Cos", {x}); }));
  Unary(ops, "Cos", kRealOrComplexTypes, Fn::kCos)
      .Summary("The cosine.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return -dy * Op("Sin", {x}); }));
  Unary(ops, "Tan", kRealOrComplexTypes, Fn::kTan)
      .Summary("The tangent.")
      .Gradient(Chain([](Expr, Expr y, Expr dy) { return dy * (1 + y * y); }));
  Unary(ops, "Asin", kRealOrComplexTypes, Fn::kAsin)
      .Summary("The inverse sine.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * Op("Rsqrt", {1 - x * x}); }));
  Unary(ops, "Acos", kRealOrComplexTypes, Fn::kAcos)
      .Summary("The inverse cosine.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return -dy * Op("Rsqrt", {1 - x * x}); }));
  Unary(ops, "Atan", kRealOrComplexTypes, Fn::kAtan)
      .Summary("The inverse tangent.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy / (1 + x * x); }));
  Unary(ops, "Sinh", kRealOrComplexTypes, Fn::kSinh)
      .Summary("The hyperbolic sine.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * Op("Cosh", {x}); }));
  Unary(ops, "Cosh", kRealOrComplexTypes, Fn::kCosh)
      .Summary("The hyperbolic cosine.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * Op("Sinh", {x}); }));
  Unary(ops, "Asinh", kRealOrComplexTypes, Fn::kAsinh)
      .Summary("The inverse hyperbolic sine.")
      .Gradient(Chain([](Expr, Expr y, Expr dy) { return dy / Op("Cosh", {y}); }));
  Unary(ops, "Acosh", kRealOrComplexTypes, Fn::kAcosh)
      .Summary("The inverse hyperbolic cosine.")
      .Gradient(Chain([](Expr, Expr y, Expr dy) { return dy / Op("Sinh", {y}); }));
  Unary(ops, "Atanh", kRealOrComplexTypes, Fn::kAtanh)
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
  Unary(ops, "Neg", kSignedNumbers | kComplexTypes, Fn::kNeg)
      .Summary("-x")
      .Gradient(Chain([](Expr, Expr, Expr dy) { return -dy; }));
  Unary(ops, "Abs", kSignedNumbers, Fn::kAbs)
      .Summary("|x|")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * Op("Sign", {x}); }));
  Unary(ops, "Sign", kSignedNumbers | kComplexTypes, Fn::kSign)
      .Summary("x / |x|, or 0.")
      .NoGradient();
  Unary(ops, "Floor", kFloatTypes, Fn::kFloor).Summary("Rounds down.").NoGradient();
  Unary(ops, "Square", kArithmeticTypes, Square)
      .Summary("x * x")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy * (2 * x); }));
  Unary(ops, "Exp", kRealOrComplexTypes, Fn::kExp)
      .Summary("e to the power x.")
      .Gradient(Chain([](Expr, Expr y, Expr dy) { return dy * y; }));
  Unary(ops, "Log", kRealOrComplexTypes, Fn::kLog)
      .Summary("The natural logarithm.")
      .Gradient(Chain([](Expr x, Expr, Expr dy) { return dy / x; }));
  Unary(ops, "Sqrt", kRealOrComplexTypes, Fn::kSqrt)
      .Summary("The square root.")
      .Gradient(ByResult(
          ops, "Sqrt", [](const Array& y) { return 0.5 / y; },
          [](Expr y) { return -0.5 / (y * y); }));
  Unary(ops, "Rsqrt", kRealOrComplexTypes, [](const Array& x) { return 1 / Sqrt(x); })
      .Summary("1 / sqrt(x)")
      .Gradient(ByResult(
          ops, "Rsqrt", [](const Array& y) { return -0.5 * y * y * y; },
          [](Expr y) { return -1.5 * y * y; }));
  Unary(ops, "Reciprocal", kRealOrComplexTypes, [](const Array& x) { return 1 / x; })
      .Summary("1 / x")
      .Gradient(ByResult(
          ops, "Reciprocal", [](const Array& y) { return -(y * y); },
          [](Expr y) { return -2 * y; }));
  Unary(ops, "Tanh", kRealOrComplexTypes, Fn::kTanh)
      .Summary("The hyperbolic tangent.")
      .Gradient(ByResult(
          ops, "Tanh", [](const Array& y) { return 1 - y * y; }, [](Expr y) { return -2 * y; },
          /*conjugates=*/false));
  Unary(ops, "Sigmoid", kRealOrComplexTypes, Fn::kSigmoid)
      .Summary("1 / (1 + exp(-x))")
      .Gradient(ByResult(
          ops, "Sigmoid", [](const Array& y) { return y * (1 - y); },
          [](Expr y) { return 1 - 2 * y; }, /*conjugates=*/false));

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
