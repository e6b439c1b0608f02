// Elementwise functions of one tensor.

#include "core/formats/onnx/support/arithmetic.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// Returns the rule of an op that is one of ours under the name `op`.
Rule Unary(const char* op) {
  return [op](OnnxNode& n) { return n.Set(Arithmetic(op, {n.input()})); };
}

absl::Status IsInf(OnnxNode& n) {
  const Expr x = n.input();
  const Expr counts = Select(IsNegative(x), Bool(x, n.Flag("detect_negative", true)),
                             Bool(x, n.Flag("detect_positive", true)));
  return n.Set(Op("LogicalAnd", {Op("IsInf", {x}), counts}));
}

void Declare(Rules& rules) {
  for (const char* op : {"Acos",  "Acosh", "Asin",  "Asinh", "Atan", "Atanh", "Ceil", "Cos",
                         "Cosh",  "Exp",   "Expm1", "Floor", "Log",  "Log1p", "Neg",  "Reciprocal",
                         "Round", "Sin",   "Sinh",  "Sqrt",  "Tan",  "Tanh"})
    rules.Add(op, Unary(op));
  rules.Add("BitwiseNot", Unary("Invert"));
  rules.Add("IsNaN", [](OnnxNode& n) { return n.Set(Op("IsNan", {n.input()})); });
  rules.Add("Not", Unary("LogicalNot"));
  rules.Add("IsInf", IsInf);
  rules.Add("Erf", [](OnnxNode& n) {
    return n.Set(Cast(Op("Erf", {AsReal(n.input())}), n.input().dtype()));
  });
  rules.Add("Abs", [](OnnxNode& n) {
    const Expr x = n.input();
    return n.Set(kUnsignedTypes.contains(x.dtype()) ? x : Arithmetic("Abs", {x}));
  });
  rules.Add("Sign", [](OnnxNode& n) {
    const Expr x = n.input();
    return n.Set(kUnsignedTypes.contains(x.dtype()) ? Min(x, ScalarLike(x, 1)) : Op("Sign", {x}));
  });
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
