// Running sums and products along an axis.

#include "core/ops/math/complex_rules.h"

namespace tensorweir {
namespace {

using ir::Fn;
using ir::Reduction;

absl::Status ScanShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(1, 0));
  if (c.constant(1) != nullptr && c.shape(0).has_rank())
    RETURN_IF_ERROR(NormalizeAxis(c.constant(1)->ToInts()[0], c.shape(0).rank()).status());
  return SameAsInput(c);
}

// An exclusive scan starts from the identity element of `reduction`.
absl::Status LowerScan(Lowering& l, Fn combine, Reduction reduction) {
  Array x = l.input(0);
  if (x.size() == 0) return l.Set(x);
  const int axis = *NormalizeAxis(l.constant(1).ToInts()[0], x.rank());
  const bool reverse = l.attr<bool>("reverse");
  if (reverse) x = Reverse(x, axis);
  if (l.attr<bool>("exclusive")) {
    const Dims none(x.rank(), 0);
    x = Pad(Slice(x, axis, 0, x.dim(axis) - 1), WithSize(none, axis, 1), none,
            Neutral(l.emitter(), reduction, x.dtype));
  }
  x = Scan(combine, x, axis);
  return l.Set(reverse ? Reverse(x, axis) : x);
}

OpDef& Cumulative(OpRegistry& ops, const std::string& name, DTypeSet types, Fn combine,
                  Reduction reduction) {
  return ops.Add(name + "(x: T, axis: const Tidx) -> (out: T)")
      .Optional("exclusive", false)
      .Optional("reverse", false)
      .Type("T", types)
      .Type("Tidx", kIndexTypes, DType::kInt32)
      .Shape(ScanShape)
      .Lower([=](Lowering& l) { return LowerScan(l, combine, reduction); });
}

// Each element gets the combination of the results that it went into.
Expr Backward(const Backprop& g, const char* op, const Expr& x) {
  return Op(op, {x, g.input(1)},
            {{"exclusive", g.attr<bool>("exclusive")}, {"reverse", !g.attr<bool>("reverse")}});
}

// After the first zero nothing has a gradient. That zero's own is found by making it 1.
void ProductGradient(Backprop& g) {
  const Expr zeros = Cast(IsZero(g.input()), g.grad().dtype());
  const Expr first_zero =
      zeros * Cast(IsZero(Op("Cumsum", {zeros, g.input(1)},
                             {{"exclusive", true}, {"reverse", g.attr<bool>("reverse")}})),
                   zeros.dtype());
  const Expr without = Op("Cumprod", {g.input() + first_zero, g.input(1)}, g.options());
  g.Set(0, Op("DivNoNan", {Backward(g, "Cumsum", g.output() * g.grad()), g.input()}) +
               first_zero * Backward(g, "Cumsum", without * g.grad()));
}

// The positive and negative parts are summed apart, as logarithms, so that nothing overflows.
void LogSumGradient(Backprop& g) {
  const auto part = [&](const Expr& grad) {
    const Expr logs = Select(IsPositive(grad), Op("Log", {grad}) - g.output(),
                             ScalarLike(grad, -std::numeric_limits<double>::infinity()));
    return Op("Exp", {Backward(g, "CumulativeLogsumexp", logs) + g.input()});
  };
  g.Set(0, part(g.grad()) - part(-g.grad()));
}

void Declare(OpRegistry& ops) {
  Cumulative(ops, "Cumsum", kArithmeticTypes, Fn::kAdd, Reduction::kSum)
      .Summary("The running sum.")
      .Batches({ListedAxesAreNotBatch})
      .Gradient([](Backprop& g) { g.Set(0, Backward(g, "Cumsum", g.grad())); });
  Cumulative(ops, "Cumprod", kArithmeticTypes, Fn::kMul, Reduction::kProduct)
      .Summary("The running product.")
      .Batches({ListedAxesAreNotBatch})
      .Gradient(Holomorphic(ProductGradient));
  Cumulative(ops, "CumulativeLogsumexp", kFloatTypes, Fn::kLogAddExp, Reduction::kMax)
      .Summary("log(Cumsum(exp(x))), without its overflow.")
      .Gradient(LogSumGradient);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
