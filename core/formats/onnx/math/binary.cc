// Elementwise functions of several tensors, which broadcast.

#include "core/formats/onnx/support/arithmetic.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// Returns the rule of an op that applies `op` to its inputs from left to right.
Rule Fold(const char* op) {
  return [op](OnnxNode& n) {
    Expr result = n.input(0);
    for (int i = 1; i < n.num_inputs(); ++i) result = Op(op, {result, n.input(i)});
    return n.Set(result);
  };
}

Rule Binary(const char* op) {
  return [op](OnnxNode& n) { return n.Set(Op(op, {n.input(0), n.input(1)})); };
}

Expr Total(OnnxNode& n) {
  Expr sum = Widen(n.input(0));
  for (int i = 1; i < n.num_inputs(); ++i) sum = sum + Widen(n.input(i));
  return sum;
}

// The exponent may be of another type than the base, whose type the result has.
absl::Status Pow(OnnxNode& n) {
  const Expr x = n.input(0);
  const Expr y = n.setting(1);
  const Expr base = kFloatTypes.contains(y.dtype()) ? AsReal(x) : Widen(x);
  const Tensor known = KnownValue(y);
  const Expr exponent = known && known.shape().empty() && kFloatTypes.contains(base.dtype()) &&
                                known.dtype() != DType::kString
                            ? ScalarLike(base, known.AsDouble())
                            : Cast(y, base.dtype());
  return n.Set(Cast(Op("Pow", {base, exponent}), x.dtype()));
}

// A shift by a negative amount, or by the type's width or more, leaves only copies of the sign.
absl::Status BitShift(OnnxNode& n) {
  const std::string direction = n.String("direction");
  REQUIRE(direction == "LEFT" || direction == "RIGHT", "'direction' is ", Quote(direction),
          ", but must be LEFT or RIGHT");
  const Expr x = n.input(0);
  const Expr y = n.input(1);
  const Expr fits = Op("LogicalAnd", {Op("GreaterEqual", {y, ScalarLike(y, 0)}),
                                      Less(y, ScalarLike(y, 8 * SizeOf(x.dtype())))});
  if (direction == "LEFT") return n.Set(ZeroUnless(fits, Op("LeftShift", {x, y})));
  const Expr sign =
      kSignedTypes.contains(x.dtype()) ? -Cast(IsNegative(x), x.dtype()) : ScalarLike(x, 0);
  return n.Set(Select(fits, Op("RightShift", {x, y}), sign));
}

absl::Status Clip(OnnxNode& n) {
  Expr x = n.input();
  const auto bound = [&](const char* name, int i, const char* op) {
    if (n.has_attr(name)) x = Op(op, {x, ScalarLike(x, n.Float(name, 0))});
    if (n.has_input(i)) x = Op(op, {x, AsScalar(n.setting(i))});
  };
  bound("min", 1, "Maximum");
  bound("max", 2, "Minimum");
  return n.Set(x);
}

void Declare(Rules& rules) {
  for (const auto& [name, op] :
       {std::pair("Add", "AddV2"), {"Sub", "Sub"}, {"Mul", "Mul"}, {"Div", "RealDiv"}})
    rules.Add(name, [op](OnnxNode& n) { return n.Set(Arithmetic(op, {n.input(0), n.input(1)})); });
  for (const auto& [name, op] : {std::pair("And", "LogicalAnd"),
                                 {"Or", "LogicalOr"},
                                 {"Xor", "NotEqual"},
                                 {"BitwiseAnd", "BitwiseAnd"},
                                 {"BitwiseOr", "BitwiseOr"},
                                 {"BitwiseXor", "BitwiseXor"},
                                 {"Equal", "Equal"},
                                 {"Less", "Less"},
                                 {"LessOrEqual", "LessEqual"},
                                 {"Greater", "Greater"},
                                 {"GreaterOrEqual", "GreaterEqual"}})
    rules.Add(name, Binary(op));
  rules.Add("Max", Fold("Maximum"));
  rules.Add("Min", Fold("Minimum"));
  rules.Add("Sum", [](OnnxNode& n) { return n.Set(Cast(Total(n), n.input().dtype())); });
  rules.Add("Mean", [](OnnxNode& n) {
    const Expr sum = Total(n);
    return n.Set(Cast(sum / ScalarLike(sum, n.num_inputs()), n.input().dtype()));
  });
  rules.Add("Mod", [](OnnxNode& n) { return Binary(n.Flag("fmod") ? "Mod" : "FloorMod")(n); });
  rules.Add("Pow", Pow);
  rules.Add("BitShift", BitShift);
  rules.Add("Clip", Clip);
  rules.Add("Where", [](OnnxNode& n) {
    const auto choose = [&](const Exprs& x) { return Select(n.input(0), x[0], x[1]); };
    return n.Set(Arithmetic({n.input(1), n.input(2)}, choose));
  });
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
