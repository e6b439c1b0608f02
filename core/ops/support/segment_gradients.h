// The gradients of reductions by segment, sorted or not.
#pragma once

#include <string_view>

#include "core/ops/support/backprop.h"

namespace tensorweir {

// Sets the data's gradient. `kind` is Sum, Mean, Prod, Max or Min. Inputs 0 and 1 are the data and
// the ids.
inline void SegmentGradient(Backprop& g, std::string_view kind) {
  const Expr data = g.input(0);
  const Expr ids = g.input(1);
  const Expr count = SizeAlong(g.output(), g.Int(0));
  const auto reduce = [&](const char* op, const Expr& x) { return Op(op, {x, ids, count}); };
  // Gives each row its segment's value, or zero if a negative id drops it.
  const auto spread = [&](const Expr& x) {
    return Op("GatherNd", {x, Op("ExpandDims", {ids, g.Int(-1)})},
              {{"bad_indices_policy", "IGNORE"}});
  };
  if (kind == "Sum") return g.Set(0, spread(g.grad()));
  if (kind == "Prod") {
    // Where a segment has one zero, only that has a gradient: the product of the others.
    const Expr is_zero = IsZero(data);
    const Expr zeros = Cast(is_zero, data.dtype());
    const Expr nonzero = data + zeros;
    const Expr others = spread(g.grad() * reduce("UnsortedSegmentProd", nonzero)) / nonzero;
    return g.Set(0,
                 ZeroUnless(IsZero(spread(reduce("UnsortedSegmentSum", zeros)) - zeros), others));
  }
  const Expr shares = kind == "Mean" ? Op("OnesLike", {data})
                                     : Cast(Op("Equal", {data, spread(g.output())}), data.dtype());
  g.Set(0, shares * spread(Op("DivNoNan", {g.grad(), reduce("UnsortedSegmentSum", shares)})));
}

}  // namespace tensorweir
