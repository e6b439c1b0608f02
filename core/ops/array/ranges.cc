// Ops that make or decode positions.

#include <cmath>

#include "absl/numeric/int128.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

// How many steps of `delta` lead from `start` to `limit`.
absl::StatusOr<int64_t> RangeSize(const Tensor& start, const Tensor& limit, const Tensor& delta) {
  const double step = delta.AsDouble();
  REQUIRE(step != 0, "'delta' must not be 0");
  if (kIntegerTypes.contains(start.dtype())) {
    const absl::int128 span =
        (absl::int128(limit.ToInts()[0]) - start.ToInts()[0]) * (step > 0 ? 1 : -1);
    const absl::int128 stride = absl::int128(delta.ToInts()[0]) * (step > 0 ? 1 : -1);
    REQUIRE(span >= 0, "steps of ", step, " lead away from the limit");
    return static_cast<int64_t>(std::min<absl::int128>((span + stride - 1) / stride, INT64_MAX));
  }
  // Each step is rounded to the type, so that the last element is where TensorFlow has it.
  const auto rounded = [&](double value) {
    return Tensor::Scalar(start.dtype(), value).AsDouble();
  };
  const double steps = rounded(rounded(limit.AsDouble() - start.AsDouble()) / step);
  REQUIRE(steps >= 0 && steps < 0x1p63, "steps of ", step, " do not lead from ", start.AsDouble(),
          " to ", limit.AsDouble());
  return static_cast<int64_t>(std::ceil(steps));
}

absl::Status RangeShape(ShapeContext& c) {
  for (int i = 0; i < 3; ++i) {
    ASSIGN_OR_RETURN(const std::optional<int64_t> known, IntegerInput(c, i));
    if (!known) return c.SetShape(PartialShape::OfRank(1));
  }
  ASSIGN_OR_RETURN(const int64_t size, RangeSize(*c.constant(0), *c.constant(1), *c.constant(2)));
  return c.SetShape(Dims{size});
}

absl::Status LowerRange(Lowering& l) {
  const Array start = Reshape(l.input(0), {});
  return l.Set(start +
               Iota(l.emitter(), start.dtype, l.output_shape()[0]) * Reshape(l.input(2), {}));
}

absl::Status OneHotShape(ShapeContext& c) {
  for (int i : {1, 2, 3}) RETURN_IF_ERROR(c.RequireRank(i, 0));
  ASSIGN_OR_RETURN(const std::optional<int64_t> depth, IntegerInput(c, 1));
  REQUIRE(depth.value_or(0) >= 0, "'depth' must not be negative, but is ", *depth);
  if (!c.shape(0).has_rank()) return absl::OkStatus();
  const Dims& indices = c.shape(0).dims();
  ASSIGN_OR_RETURN(const int axis, NormalizeAxis(c.attr<int64_t>("axis"), c.shape(0).rank() + 1));
  return c.SetShape(Join(Head(indices, axis), {depth.value_or(kUnknown)}, Tail(indices, axis)));
}

absl::Status LowerOneHot(Lowering& l) {
  const Dims& shape = l.output_shape();
  const int axis = *NormalizeAxis(l.attr<int64_t>("axis"), l.input(0).rank() + 1);
  const Array indices = Reshape(Cast(l.input(0), DType::kInt64), WithSize(shape, axis, 1));
  return l.Set(Select(indices == Positions(l.emitter(), shape, axis), l.input(2), l.input(3)));
}

void OneHotGradient(Backprop& g) {
  const Expr on =
      Op("OneHot", {g.input(0), g.input(1), ScalarLike(g.grad(), 1), ScalarLike(g.grad(), 0)},
         g.options());
  g.SetUnbroadcast(2, g.grad() * on);
  g.SetUnbroadcast(3, g.grad() * (1 - on));
}

absl::Status UnravelShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtMost(0, 1));
  RETURN_IF_ERROR(c.RequireRank(1, 1));
  return c.shape(0).has_rank() ? c.SetShape(Join({c.shape(1).size()}, c.shape(0).dims()))
                               : absl::OkStatus();
}

absl::Status LowerUnravel(Lowering& l) {
  const Dims dims = l.constant(1).ToInts();
  int64_t size = 1;
  for (int64_t dim : dims)
    REQUIRE(dim > 0 && !__builtin_mul_overflow(size, dim, &size),
            "'dims' must be positive, with a product below 2^63, but are ", ShapeString(dims));
  CheckIndices(l.input(0), size, "index");
  const auto column = [&](const Dims& values) {
    return Reshape(l.emitter().Constant(Tensor::Vector(DType::kInt64, values)),
                   {std::ssize(values), 1});
  };
  return SetResult(
      l, Apply(ir::Fn::kMod, {Cast(l.input(0), DType::kInt64) / column(Layout::Dense(dims).strides),
                              column(dims)}));
}

void Declare(OpRegistry& ops) {
  ops.Add("Range(start: const Tidx, limit: const Tidx, delta: const Tidx) -> (output: Tidx)")
      .Summary("start, start + delta, and so on, short of the limit.")
      .Type("Tidx", kFloatTypes | kSignedTypes | DTypeSet{DType::kUint16, DType::kUint32},
            DType::kInt32)
      .Shape(RangeShape)
      .Lower(LowerRange)
      .Gradient([](Backprop& g) {
        g.SetUnbroadcast(0, g.grad());
        g.SetUnbroadcast(
            2, g.grad() * Cast(Range(g.Int(0), Op("Size", {g.grad()})), g.grad().dtype()));
      });

  ops.Add("OneHot(indices: TI, depth: const int32, on_value: T, off_value: T) -> (output: T)")
      .Summary("on_value at each index along a new axis, and off_value elsewhere.")
      .Optional("axis", int64_t{-1})
      .AtLeast(-1)
      .Type("T", kTensorTypes)
      .Type("TI", kIndexTypes | DTypeSet{DType::kUint8, DType::kInt8}, DType::kInt64)
      .Shape(OneHotShape)
      .Lower(LowerOneHot)
      .Batches(kFirstInput)
      .Gradient(OneHotGradient);

  ops.Add("UnravelIndex(indices: Tidx, dims: const Tidx) -> (output: Tidx)")
      .Summary("The coordinates of flat positions in a tensor of shape `dims`.")
      .Type("Tidx", kIndexTypes, DType::kInt32)
      .Shape(UnravelShape)
      .Lower(LowerUnravel);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
