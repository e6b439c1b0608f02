// Elementwise functions of one tensor.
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
      });
}

OpDef& Unary(OpRegistry& ops, const std::string& name, DTypeSet types, Fn fn) {
  return Unary(ops, name, types, [fn](const Array& x) { return Apply(fn, {x}); });
}

// The rule of a function whose gradient is `f(x, y, dy)`.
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

  ops.Add("Cast(x: SrcT) -> (y: DstT)")
      .Summary("Converts to `DstT`. Floats become integers by rounding toward zero.")
      .Type("SrcT", kPlainTypes)
      .Type("DstT", kPlainTypes)
      .Optional("Truncate", false)
      .Shape(SameAsInput)
      .Lower([](Lowering& l) {
        if (l.attr<bool>("Truncate")) return Unimplemented("'Truncate' is not supported");
        return l.Set(Cast(l.input(0), l.attr<DType>("DstT")));
      })
      .Gradient(
          [](Backprop& g) { g.Set(0, Op("Cast", {g.grad()}, {{"DstT", g.input().dtype()}})); });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
