#include "core/formats/onnx/support/expressions.h"

#include <algorithm>

namespace tensorweir::onnx_import {
namespace {

// Returns the axis counted from the start, if x is known to have it.
std::optional<int> KnownAxis(const Expr& x, int64_t axis) {
  if (!x.shape().has_rank()) return std::nullopt;
  const absl::StatusOr<int> normal = NormalizeAxis(axis, x.shape().rank());
  return normal.ok() ? std::optional(*normal) : std::nullopt;
}

}  // namespace

Expr Int64(const Expr& like, int64_t value) {
  return like.builder->Constant(Tensor::Of<int64_t>({}, {value}));
}

Expr Int64s(const Expr& like, const Dims& values) {
  return like.builder->Constant(Tensor::Vector(DType::kInt64, values));
}

Expr Bool(const Expr& like, bool value) { return like.builder->Scalar(DType::kBool, value); }

Tensor KnownValue(const Expr& x) {
  if (!x) return {};
  if (const Tensor& value = x.edge.info().constant) return value;
  if (x.edge.node->op_name != "Const") return {};
  return x.edge.node->attr<Literal>("value").Expand().value_or(Tensor());
}

std::optional<Dims> KnownInts(const Expr& x) {
  constexpr int64_t kMaxSize = 4096;
  if (!kIntegerTypes.contains(x.dtype()) || x.shape().size() > kMaxSize) return std::nullopt;
  const Tensor value = KnownValue(x);
  return value ? std::optional(value.ToInts()) : std::nullopt;
}

absl::StatusOr<int> RankOf(const Expr& x, int least) {
  RETURN_IF_ERROR(x.builder->status());
  REQUIRE(x, "an input is missing");
  if (!x.shape().has_rank())
    return Unimplemented("needs the rank of ", Quote(x.edge.name()),
                         ", which the shapes of the model's inputs do not settle");
  REQUIRE(x.shape().rank() >= least, "an input has shape ", x.shape(), ", but must have rank ",
          least, " or more");
  return x.shape().rank();
}

Expr Shape64(const Expr& x) { return Op("Shape", {x}, {{"out_type", DType::kInt64}}); }

Expr Rank64(const Expr& x) {
  return x.shape().has_rank() ? Int64(x, x.shape().rank()) : Cast(Op("Rank", {x}), DType::kInt64);
}

int64_t KnownDim(const Expr& x, int64_t axis) {
  const std::optional<int> known = KnownAxis(x, axis);
  return known ? x.shape().dim(*known) : kUnknown;
}

Expr Dim(const Expr& x, int64_t axis) {
  if (const int64_t size = KnownDim(x, axis); size != kUnknown) return Int64(x, size);
  return Op("StridedSlice", {Shape64(x), Int64s(x, {axis}), Int64s(x, {0}), Int64s(x, {1})},
            {{"shrink_axis_mask", int64_t{1}}});
}

Expr AxesFrom(const Expr& x, int64_t first) {
  if (first < 0 && first >= -kMaxRank) return Int64s(x, AxisRange(first, 0));
  if (first >= 0 && first <= x.shape().rank()) return Int64s(x, AxisRange(first, x.shape().rank()));
  return Range(Int64(x, first), Rank64(x));
}

Expr AsScalar(const Expr& x) { return x.shape().rank() == 0 ? x : Reshape(x, Dims{}); }

Expr WrapNegative(const Expr& indices, const Expr& size) {
  if (const auto known = KnownInts(indices);
      known && std::ranges::all_of(*known, [](int64_t index) { return index >= 0; }))
    return indices;
  return Select(IsNegative(indices), indices + Cast(size, indices.dtype()), indices);
}

Expr WithAxes(const Expr& base, const Expr& axes, const Expr& values) {
  const Expr places = Reshape(WrapNegative(axes, Op("Size", {base})), Dims{-1, 1});
  return Op("TensorScatterUpdate", {base, places, Cast(values, base.dtype())});
}

Expr Fitted(const Expr& x, const PartialShape& shape) {
  const absl::StatusOr<PartialShape> both = MergeShapes(x.shape(), shape);
  x.builder->Fail(both.status());
  if (!both.ok()) return {x.builder};
  return *both == x.shape() ? x : Op("EnsureShape", {x}, {{"shape", shape}});
}

Expr Reshape(const Expr& x, const Dims& shape) {
  const PartialShape target(shape);
  if (target.is_known() && CheckShape(DType::kBool, shape).ok() &&
      target.size() == x.shape().size()) {
    // Other rules read such values while the model is imported.
    if (const Tensor value = KnownValue(x)) return x.builder->Constant(value.Reshaped(shape));
  }
  return Reshape(x, Int64s(x, shape));
}

Expr Unsqueeze(const Expr& x, Dims axes) {
  if (x.shape().has_rank()) {
    const auto normal = NormalizeAxes(axes, x.shape().rank() + static_cast<int>(axes.size()));
    x.builder->Fail(normal.status());
    axes = normal.value_or(Dims());
  }
  // An axis keeps its number once those nearer to the end that it counts from are in place.
  std::ranges::sort(axes, {}, [](int64_t axis) { return axis < 0 ? ~axis : axis; });
  if (KnownInts(x)) {
    Dims shape = x.shape().dims();
    for (int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
    return Reshape(x, shape);
  }
  Expr result = x;
  for (int64_t axis : axes) result = Op("ExpandDims", {result, Int64(x, axis)});
  return result;
}

Expr Squeeze(const Expr& x, const Dims& axes) {
  return axes.empty() ? x : Op("Squeeze", {x}, {{"squeeze_dims", axes}});
}

Expr Transpose(const Expr& x, const Dims& order) { return Op("Transpose", {x, Int64s(x, order)}); }

Expr SwapAxes(const Expr& x, int64_t a, int64_t b) {
  if (a == b) return x;
  if (const auto first = KnownAxis(x, a), second = KnownAxis(x, b); first && second) {
    Dims order = AxisRange(0, x.shape().rank());
    std::swap(order[*first], order[*second]);
    return first == second ? x : Transpose(x, order);
  }
  const Expr others = WrapNegative(Int64s(x, {b, a}), Rank64(x));
  return Op("Transpose", {x, WithAxes(AxesFrom(x, 0), Int64s(x, {a, b}), others)});
}

Expr Concat(Exprs parts, int64_t axis) {
  if (parts.size() == 1) return parts[0];
  parts.push_back(Int64(parts[0], axis));
  return Op("ConcatV2", parts);
}

Expr SliceAxis(const Expr& x, int64_t axis, int64_t begin, int64_t end, int64_t step) {
  constexpr int64_t kMaxAxis = 30;  // StridedSlice takes 32 indices.
  axis = KnownAxis(x, axis).value_or(std::clamp(axis, -kMaxAxis - 1, kMaxAxis + 1));
  const int64_t count = axis < 0 ? 1 - axis : axis + 1;
  const int position = axis < 0 ? 1 : static_cast<int>(axis);
  if (count > kMaxAxis + 1) {
    x.builder->Fail(Unimplemented("cannot slice an axis past ", kMaxAxis));
    return {x.builder};
  }
  const auto bound = [&](int64_t others, int64_t own) {
    return Int64s(x, WithSize(Dims(count, others), position, own));
  };
  const int64_t whole = ((int64_t{1} << count) - 1) & ~(int64_t{1} << position);
  return Op("StridedSlice", {x, bound(0, begin), bound(0, end), bound(1, step)},
            {{"begin_mask", whole}, {"end_mask", whole}, {"ellipsis_mask", int64_t{axis < 0}}});
}

Expr Gather(const Expr& x, const Expr& indices, int64_t axis) {
  return Op("GatherV2", {x, indices, Int64(x, axis)});
}

Expr PerChannel(const Expr& vector, const Expr& image) {
  if (const int rank = image.shape().rank(); rank != kUnknown)
    return rank <= 2 ? vector : Reshape(vector, WithSize(Dims(rank - 1, 1), 0, -1));
  const Expr ones = Op("OnesLike", {SliceAxis(Shape64(image), 0, 2)});
  return Reshape(vector, Concat({Int64s(image, {-1}), ones}));
}

// A float16 result that a rule has just rounded is taken as it was before that. So a chain of ops
// rounds only at its end, as on ONNX Runtime's CPU, which small differences such as log(1 + tiny)
// rely on. A model's own Cast ends a chain.
Expr Widen(const Expr& x) {
  if (x.dtype() == DType::kFloat16 && x.edge.node->op_name == "Cast") {
    const Expr unrounded = x.builder->Wrap(x.edge.node->inputs[0]);
    if (unrounded.dtype() == DType::kFloat32) return unrounded;
  }
  return kHalfTypes.contains(x.dtype()) ? Cast(x, DType::kFloat32) : x;
}

Expr AsReal(const Expr& x) {
  return kIntegerTypes.contains(x.dtype()) ? Cast(x, DType::kFloat64) : Widen(x);
}

Expr MatMul(const Expr& a, const Expr& b, bool transpose_a, bool transpose_b) {
  if (a.shape().rank() == 2 && b.shape().rank() == 2)
    return Op("MatMul", {a, b}, {{"transpose_a", transpose_a}, {"transpose_b", transpose_b}});
  return Op("BatchMatMulV2", {a, b}, {{"adj_x", transpose_a}, {"adj_y", transpose_b}});
}

Expr AlongAxis(std::string_view op, const Expr& x, int64_t axis) {
  return SwapAxes(Op(op, {SwapAxes(x, axis, -1)}), axis, -1);
}

}  // namespace tensorweir::onnx_import
