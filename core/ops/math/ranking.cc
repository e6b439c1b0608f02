// Ops that find positions by the order of values.

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using ir::Reduction;

absl::Status ArgShape(ShapeContext& c) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> listed, IntegerInput(c, 1));
  const PartialShape& input = c.shape(0);
  if (!listed || !input.has_rank()) return c.SetShape(PartialShape::OfRank(input.rank() - 1));
  ASSIGN_OR_RETURN(const int axis, NormalizeAxis(*listed, input.rank()));
  if (input.dim(axis) == 0) return c.BadShape(0, absl::StrCat("have elements on axis ", axis));
  return c.SetShape(Join(Head(input.dims(), axis), Tail(input.dims(), axis + 1)));
}

void ArgExtreme(OpRegistry& ops, const std::string& name, const std::string& noun,
                Reduction reduction) {
  ops.Add(name + "(input: T, dimension: const Tidx) -> (output: output_type)")
      .Summary("The position of the first " + noun + " along an axis. NaN never wins.")
      .Type("T", kPlainTypes)
      .Type("Tidx", kSignedTypes, DType::kInt32)
      .Type("output_type", kIndexTypes | DTypeSet{DType::kInt16, DType::kUint16}, DType::kInt64)
      .Shape(ArgShape)
      .Lower([=](Lowering& l) {
        Array x = Widen(l.input(0));
        if (kFloatTypes.contains(x.dtype))
          x = Select(x == x, x, Neutral(l.emitter(), reduction, x.dtype));
        const int axis = *NormalizeAxis(l.constant(1).ToInts()[0], x.rank());
        return SetResult(l, FirstTrue(x == Reduce(reduction, x, {axis}), axis));
      })
      .Batches(kFirstInput);
}

absl::Status TopShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtLeast(0, 1));
  RETURN_IF_ERROR(c.RequireRank(1, 0));
  ASSIGN_OR_RETURN(const std::optional<int64_t> k, IntegerInput(c, 1));
  const int64_t size = c.shape(0).dim(-1);
  REQUIRE(!k || (*k >= 0 && (size == kUnknown || *k <= size)), "cannot take the top ", *k,
          " of shape ", c.shape(0));
  REQUIRE(size <= 0 || Tensor::Vector(c.output(1).dtype, {{size - 1}}).ToInts()[0] == size - 1,
          size, " positions do not fit in ", c.output(1).dtype);
  if (c.shape(0).has_rank())
    c.output(0).shape = c.output(1).shape =
        Join(Head(c.shape(0).dims(), -1), {k.value_or(kUnknown)});
  return absl::OkStatus();
}

// Returns x[..., positions[..., j]], for int64 positions that are in range.
Array PickInRows(const Array& x, const Array& positions) {
  const Dims outer = Head(x.shape(), -1);
  return Gather(
      Flatten(x), 0,
      Reshape(Iota(*x.emitter, DType::kInt64, NumElements(outer)) * x.dim(-1), Join(outer, {1})) +
          positions);
}

absl::Status LowerTop(Lowering& l) {
  const Array positions = ArgSort(l.input(0), l.output_shape().back(), /*descending=*/true);
  RETURN_IF_ERROR(SetResult(l, positions, 1));
  return l.Set(PickInRows(l.input(0), positions));
}

void TopGradient(Backprop& g) {
  const Expr count = Op("Size", {g.input()});
  const Expr rows = Head(ShapeOf(g.input()), g.Int(-1));
  const Expr positions =
      Range(g.Int(0), Op("Prod", {rows, g.Int(0)})) * SizeAlong(g.input(), g.Int(-1));
  const Expr starts = Reshape(positions, Join({rows, g.Int(1)}));
  g.Set(0, Reshape(Op("UnsortedSegmentSum", {g.grad(), starts + AsInts(g.output(1)), count}),
                   ShapeOf(g.input())));
}

absl::Status InTopShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2));
  RETURN_IF_ERROR(c.RequireRank(2, 0));
  ASSIGN_OR_RETURN(c.output(0).shape, MergeShapes(Dims{c.shape(0).dim(0)}, c.shape(1)));
  return absl::OkStatus();
}

absl::Status LowerInTop(Lowering& l) {
  const Array scores = l.input(0);
  const Array targets = Reshape(Cast(l.input(1), DType::kInt64), {scores.dim(0), 1});
  const Array valid = (targets >= 0) & (targets < scores.dim(1));
  const Array better =
      Sum(Cast(scores > PickInRows(scores, Select(valid, targets, 0)), DType::kInt64), {1});
  return SetResult(l, valid & Reduce(Reduction::kMin, IsFinite(scores), {1}) &
                          (better < Cast(l.input(2), DType::kInt64)));
}

void Bound(OpRegistry& ops, const std::string& name, const std::string& relation, bool inclusive) {
  ops.Add(name + "(sorted_inputs: T, values: T) -> (output: out_type)")
      .Summary("How many elements of its sorted row are " + relation + " each value.")
      .Type("T", kNumberTypes)
      .Type("out_type", kIndexTypes, DType::kInt32)
      .Shape([](ShapeContext& c) -> absl::Status {
        for (int i : {0, 1}) RETURN_IF_ERROR(c.RequireRank(i, 2));
        return DimsAgree(c.shape(0).dim(0), c.shape(1).dim(0))
                   ? c.SetShape(c.shape(1))
                   : c.BadShape(1, absl::StrCat("have the rows of ", c.shape(0)));
      })
      .Lower([=](Lowering& l) {
        return SetResult(l, SearchSorted(l.input(0), l.input(1), inclusive));
      });
}

absl::Status LowerBucketize(Lowering& l) {
  const auto& listed = l.attr<std::vector<float>>("boundaries");
  REQUIRE(std::ranges::is_sorted(listed), "'boundaries' must be sorted");
  const DType dtype = l.input(0).dtype == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  const Array boundaries =
      Cast(l.emitter().Constant(Tensor::Of<float>({1, std::ssize(listed)}, listed)), dtype);
  return SetResult(
      l, SearchSorted(boundaries, Reshape(Cast(l.input(0), dtype), {1, l.input(0).size()}),
                      /*inclusive=*/true));
}

void Declare(OpRegistry& ops) {
  ArgExtreme(ops, "ArgMax", "maximum", Reduction::kMax);
  ArgExtreme(ops, "ArgMin", "minimum", Reduction::kMin);

  ops.Add("TopKV2(input: T, k: const Tk) -> (values: T, indices: index_type)")
      .Summary("The k largest of each row, and their positions, always in sorted order.")
      .Optional("sorted", true)
      .Type("T", kNumberTypes)
      .Type("Tk", kSignedTypes, DType::kInt32)
      .Type("index_type", kSignedTypes, DType::kInt32)
      .Shape(TopShape)
      .Lower(LowerTop)
      .Batches({LastAxisIsNotBatch})
      .Gradient(TopGradient);

  ops.Add("InTopKV2(predictions: float32, targets: T, k: T) -> (precision: bool)")
      .Summary("Whether each row's target has one of its k highest scores.")
      .Type("T", kIndexTypes, DType::kInt32)
      .Shape(InTopShape)
      .Lower(LowerInTop);

  Bound(ops, "LowerBound", "less than", /*inclusive=*/false);
  Bound(ops, "UpperBound", "at most", /*inclusive=*/true);

  ops.Add("Bucketize(input: T) -> (output: int32)")
      .Summary("How many of the boundaries each element has reached.")
      .Type("T", kNumberTypes)
      .Required<std::vector<float>>("boundaries")
      .Shape(SameAsInput)
      .Lower(LowerBucketize)
      .Batches(kAnyInputs);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
