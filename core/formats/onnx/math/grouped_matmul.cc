// The product of each token with the weights of the experts that it has chosen.

#include "core/formats/onnx/support/extents.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// Returns a vector of `size` that has the values at their places, and zeros elsewhere.
Expr Placed(const Expr& values, const Expr& places, const Expr& size) {
  return Op("UnsortedSegmentSum", {values, places, size});
}

// Returns the sum of the elements before each.
Expr Starts(const Expr& sizes) {
  return Op("Cumsum", {sizes, Int64(sizes, 0)}, {{"exclusive", true}});
}

// The choices are dealt to tiles that each belong to one group and have as many rows as a group has
// on average. So shapes do not depend on the data, and padding about doubles the work at most.
absl::Status GroupedMatMul(OnnxNode& n) {
  const Expr x = OfRank(n.input(0), 2);
  const Expr weights = OfRank(n.input(1), 3);
  const Expr choices = Cast(OfRank(n.input(2), 2), DType::kInt64);
  const Expr ids = Flatten(choices);
  const Expr one = Int64(x, 1);
  const Expr count = Dim(x, 0) * Dim(choices, 1);
  const Expr groups = Dim(weights, 0);
  const Expr height = Max(DivideUp(count, Max(groups, one)), one);
  const Expr tiles = Min(count, count / height + groups);

  const Expr sizes = Placed(Op("OnesLike", {ids}), ids, groups);
  const Expr padding = Starts(DivideUp(sizes, height) * height - sizes);
  const Expr order = Op("TopKV2", {-ids, AsInts(count)}).output(1);
  const Expr slots = Placed(CountTo(count), order, count) + Gather(padding, ids);
  const Expr tokens = Placed(CountTo(count) / Max(Dim(choices, 1), one), slots, tiles * height);
  const Expr owners = Max(Op("UnsortedSegmentMax", {ids, slots / height, tiles}), Int64(x, 0));

  const Expr products = MatMul(Widen(Gather(x, ReshapeTo(tokens, {tiles, height}))),
                               Widen(Gather(weights, owners)), false, n.Flag("transB"));
  Expr y =
      Gather(ReshapeTo(products, {tiles * height, Dim(products, 2)}), ReshapeLike(slots, choices));
  if (n.has_input(3)) y = y + Widen(Gather(OfRank(n.input(3), 2), choices));
  return n.Set(Cast(y, x.dtype()));
}

void Declare(Rules& rules) { rules.Add("GroupedMatMul", GroupedMatMul); }

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
