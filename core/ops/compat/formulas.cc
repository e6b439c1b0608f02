// TensorFlow's ops that a few others express.

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using Exprs = std::vector<Expr>;

Expr Int(GraphBuilder& b, int value) { return b.Scalar(DType::kInt32, value); }
Expr AsScalar(const Expr& x) { return Reshape(x, x.builder->Ints({})); }

// Makes the nodes that are added next fail with the message, unless all of the condition holds.
void Require(GraphBuilder& b, const Expr& condition, const std::string& message) {
  const Expr text = b.Constant(Tensor::Of<std::string>({}, {message}));
  b.RunAfter({Op("Assert", {Op("All", {Flatten(condition), Int(b, 0)}), text}).edge.node});
}

Exprs LinSpace(GraphBuilder& b, const Node&, const Exprs& x) {
  const Expr count = AsScalar(x[2]);
  const Expr steps = Range(ScalarLike(count, 0), count);
  const Expr last = Op("Maximum", {-1 + count, ScalarLike(count, 1)});
  const Expr start = AsScalar(x[0]);
  const Expr values =
      start + Cast(steps, start.dtype()) * ((AsScalar(x[1]) - start) / Cast(last, start.dtype()));
  const Expr is_last = Op("Equal", {steps, last});
  Require(b, IsPositive(count), "'num' must be positive");
  return {Select(is_last, x[1], values)};
}

Exprs NthElement(GraphBuilder& b, const Node& node, const Exprs& x) {
  const Expr n = AsScalar(x[1]);
  const Expr rank = node.attr<bool>("reverse") ? n : -1 + SizeAlong(x[0], Int(b, -1)) - n;
  return {Op("GatherV2", {Op("TopKV2", {x[0], 1 + rank}), rank, Int(b, -1)})};
}

Exprs Histogram(GraphBuilder& b, const Node& node, const Exprs& x) {
  const Expr range = Op("Unpack", {Cast(x[1], DType::kFloat64)}, {{"num", int64_t{2}}});
  const Expr low = range.output(0);
  const Expr bins = Cast(AsScalar(x[2]), DType::kFloat64);
  const Expr values = Cast(Flatten(x[0]), DType::kFloat64);
  const Expr scaled = (Op("Maximum", {values, low}) - low) / ((range.output(1) - low) / bins);
  const Expr ids = AsInts(Op("Minimum", {scaled, -1 + bins}));
  const Expr ones = Cast(Op("OnesLike", {ids}), node.attr<DType>("dtype"));
  const Expr is_valid = Op("LogicalAnd", {Op("Less", {low, range.output(1)}), IsPositive(bins)});
  Require(b, Op("LogicalAnd", {is_valid, Op("Equal", {values, values})}),
          "a histogram needs a rising range, a bin, and values that are not NaN");
  return {Op("UnsortedSegmentSum", {ones, ids, x[2]})};
}

// The distances are squared.
Exprs NearestNeighbors(GraphBuilder& b, const Node&, const Exprs& x) {
  const auto squares = [&](const Expr& rows) { return KeptSum(rows * rows, Int(b, 1)); };
  const Expr nearness = 2 * Op("MatMul", {x[0], x[1]}, {{"transpose_b", true}}) - squares(x[0]) -
                        Flatten(squares(x[1]));
  const Expr count = Op("Minimum", {x[2], Cast(SizeAlong(x[1], Int(b, 0)), DType::kInt64)});
  const Expr nearest = Op("TopKV2", {nearness, AsInts(count)});
  return {Cast(nearest.output(1), DType::kInt64), -nearest};
}

// Returns the start nearest to `start` at which a window of this size lies inside the input.
Expr ClampedStart(const Expr& input, const Expr& start, const Expr& size) {
  const Expr room = Op("Shape", {input}, {{"out_type", start.dtype()}}) - size;
  return Op("Maximum", {Op("Minimum", {start, room}), ScalarLike(start, 0)});
}

absl::Status UpdatedShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(2, 1));
  const PartialShape& whole = c.shape(0);
  if (!whole.has_rank()) return absl::OkStatus();
  RETURN_IF_ERROR(c.RequireRank(1, whole.rank()));
  if (!DimsAgree(c.shape(2).size(), whole.rank()))
    return c.BadShape(2, "have a start for each axis");
  for (int axis = 0; axis < whole.rank(); ++axis) {
    if (whole.dim(axis) != kUnknown && c.shape(1).dim(axis) > whole.dim(axis))
      return c.BadShape(1, absl::StrCat("fit in ", whole));
  }
  return SameAsInput(c);
}

// The start is an ordinary input, so that a cache which is filled step by step needs one plan.
absl::Status LowerUpdate(Lowering& l) {
  const Array whole = l.input(0);
  const Array part = l.input(1);
  if (part.size() == 0) return l.Set(whole);
  // The trailing axes that the update fills are moved as rows.
  int rank = whole.rank();
  while (rank > 0 && part.dim(rank - 1) == whole.dim(rank - 1)) --rank;
  const Dims grid = Head(part.shape(), rank);
  const int64_t width = NumElements(Tail(part.shape(), rank));
  Array rows = Full(l.emitter(), DType::kInt64, grid, 0);
  for (int axis = 0; axis < rank; ++axis) {
    const Array start = Reshape(Cast(Slice(l.input(2), 0, axis, 1), DType::kInt64), {});
    rows = rows * whole.dim(axis) + Positions(l.emitter(), grid, axis) +
           Max(Min(start, whole.dim(axis) - part.dim(axis)), 0);
  }
  return SetResult(l, Scatter(Reshape(whole, {whole.size() / width, width}), rows,
                              Reshape(part, Join(grid, {width})), std::nullopt));
}

void Declare(OpRegistry& ops) {
  ops.Add("LinSpace(start: T, stop: T, num: Tidx) -> (output: T)")
      .Summary("`num` evenly spaced numbers from `start` to `stop`.")
      .Type("T", kFloatTypes)
      .Type("Tidx", kIndexTypes, DType::kInt32)
      .Expands(LinSpace);
  ops.Add("ConjugateTranspose(x: T, perm: Tperm) -> (y: T)")
      .Summary("Transpose, with the conjugate of each complex number.")
      .Type("T", kTensorTypes)
      .Type("Tperm", kIndexTypes, DType::kInt32)
      .Expands([](GraphBuilder&, const Node&, const Exprs& x) -> Exprs {
        return {Op("Transpose",
                   {kComplexTypes.contains(x[0].dtype()) ? Op("Conj", {x[0]}) : x[0], x[1]})};
      });
  ops.Add("NthElement(input: T, n: int32) -> (values: T)")
      .Summary("The element that sorting would put at place `n` of the last axis.")
      .Type("T", kNumberTypes)
      .Optional("reverse", false)
      .Expands(NthElement);
  ops.Add("HistogramFixedWidth(values: T, value_range: T, nbins: int32) -> (out: dtype)")
      .Summary(
          "How many values fall in each of some even bins. The outer bins take all beyond them.")
      .Type("T", kNumberTypes)
      .Type("dtype", kIndexTypes, DType::kInt32)
      .Expands(Histogram);
  ops.Add(
         "NearestNeighbors(points: float32, centers: float32, k: int64) -> "
         "(nearest_center_indices: int64, nearest_center_distances: float32)")
      .Summary("The `k` centres nearest to each point, and their squared distances.")
      .Expands(NearestNeighbors);

  ops.Add(
         "XlaDynamicSlice(input: T, start_indices: Tindices, size_indices: Tindices) -> (output: "
         "T)")
      .Summary("A window, which is moved as far as it must be to lie inside the input.")
      .Type("T", kTensorTypes)
      .Type("Tindices", kIndexTypes)
      .Expands([](GraphBuilder&, const Node&, const Exprs& x) -> Exprs {
        return {Op("Slice", {x[0], ClampedStart(x[0], x[1], x[2]), x[2]})};
      });
  ops.Add("XlaDynamicUpdateSlice(input: T, update: T, indices: Tindices) -> (output: T)")
      .Summary(
          "The input with a window replaced, which is moved as far as it must be to lie inside.")
      .Type("T", kPlainTypes)
      .Type("Tindices", kIndexTypes)
      .Shape(UpdatedShape)
      .Lower(LowerUpdate)
      .Gradient([](Backprop& g) {
        g.Set(0, Op("XlaDynamicUpdateSlice", {g.grad(), ZerosLike(g.input(1)), g.input(2)}));
        g.Set(1, Op("XlaDynamicSlice",
                    {g.grad(), g.input(2),
                     Op("Shape", {g.input(1)}, {{"out_type", g.input(2).dtype()}})}));
      });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
