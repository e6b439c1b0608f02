// Reductions of the rows that share an id, and counting.

#include "core/ops/support/op.h"
#include "core/ops/support/segment_gradients.h"

namespace tensorweir {
namespace {

using ir::Fn;
using ir::Reduction;

void Unsorted(OpRegistry& ops, const std::string& kind, const std::string& noun,
              Reduction reduction, Fn combine) {
  ops.Add("UnsortedSegment" + kind +
          "(data: T, segment_ids: Tindices, num_segments: const Tnumsegments) -> (output: T)")
      .Summary("The " + noun + " of the rows with each id. Rows with a negative id are dropped.")
      .Type("T", combine == Fn::kAdd ? kArithmeticTypes : kNumberTypes)
      .Type("Tindices", kIndexTypes | DTypeSet{DType::kInt16})
      .Type("Tnumsegments", kIndexTypes, DType::kInt32)
      .Shape(UnsortedSegmentShape)
      .Lower([=](Lowering& l) {
        const Array data = l.input(0);
        if (data.size() > 0)
          Check({ir::Check::Test::kIsBelow, l.output_shape()[0], "segment id"}, l.input(1));
        return l.Set(
            Scatter(BroadcastTo(Neutral(l.emitter(), reduction, data.dtype, /*finite=*/true),
                                l.output_shape()),
                    l.input(1), data, combine));
      })
      .Gradient([=](Backprop& g) { SegmentGradient(g, kind); });
}

absl::Status BincountShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtMost(0, 2));
  ASSIGN_OR_RETURN(const int64_t count, CountInput(c, 1));
  if (c.shape(2).size() > 0) RETURN_IF_ERROR(MergeShapes(c.shape(0), c.shape(2)).status());
  if (!c.shape(0).has_rank()) return absl::OkStatus();
  return c.SetShape(c.shape(0).rank() == 2 ? Dims{c.shape(0).dim(0), count} : Dims{count});
}

absl::Status LowerBincount(Lowering& l) {
  const Array values = Cast(l.input(0), DType::kInt64);
  const Array weights = l.input(2);
  const int64_t bins = l.output_shape().back();
  Check({.test = ir::Check::Test::kIsNonNegative, .noun = "value"}, values);
  const Array flat =
      values.rank() == 2 ? values + Positions(l.emitter(), values.shape(), 0) * bins : values;
  const bool binary = l.attr<bool>("binary_output");
  const Array zeros = Full(l.emitter(), weights.dtype, {NumElements(l.output_shape())}, 0);
  return SetResult(l, Scatter(zeros, Select(values < bins, flat, -1),
                              binary || weights.size() == 0 ? ScalarLike(weights, 1) : weights,
                              binary ? Fn::kMax : Fn::kAdd));
}

void BincountGradient(Backprop& g) {
  if (g.attr<bool>("binary_output")) return;
  // Values past the last bin all get the zero that is put after it.
  const Expr rows = Op("Prod", {Head(ShapeOf(g.grad()), g.Int(-1)), g.Int(0)});
  const Expr table = Op("Pad", {Reshape(g.grad(), Join({rows, g.Int(-1)})),
                                Reshape(g.Ints({0, 0, 0, 1}), g.Ints({2, 2}))});
  const Expr bins = Reshape(Op("Minimum", {g.input(0), g.input(1)}), Join({rows, g.Int(-1)}));
  const Expr picked =
      Flatten(Op("GatherV2", {table, bins, g.Int(1)}, {{"batch_dims", int64_t{1}}}));
  g.Set(2, Reshape(Head(picked, Op("Size", {g.input(2)})), ShapeOf(g.input(2))));
}

void Declare(OpRegistry& ops) {
  Unsorted(ops, "Sum", "sum", Reduction::kSum, Fn::kAdd);
  Unsorted(ops, "Prod", "product", Reduction::kProduct, Fn::kMul);
  Unsorted(ops, "Max", "maximum", Reduction::kMax, Fn::kMax);
  Unsorted(ops, "Min", "minimum", Reduction::kMin, Fn::kMin);

  ops.Add("DenseBincount(input: Tidx, size: const Tidx, weights: T) -> (output: T)")
      .Summary("For each row, how often each value below `size` occurs, or the sum of its weights.")
      .Type("Tidx", kIndexTypes)
      .Type("T", kNumberTypes)
      .Optional("binary_output", false)
      .Shape(BincountShape)
      .Lower(LowerBincount)
      .Gradient(BincountGradient);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
