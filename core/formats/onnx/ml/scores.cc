#include "core/formats/onnx/ml/scores.h"

#include <numbers>

#include "absl/strings/str_join.h"

namespace tensorweir::onnx_import {
namespace {

// ONNX Runtime and ONNX's reference both invert erf by Winitzki's approximation.
Expr Probit(const Expr& p) {
  constexpr double kA = 0.147;
  const Expr x = 2 * p - ScalarLike(p, 1);
  const Expr log = Op("Log", {(1 - x) * (1 + x)});
  const Expr middle = 2 / (std::numbers::pi * kA) + 0.5 * log;
  const Expr root = Op("Sqrt", {middle * middle - (1 / kA) * log});
  return std::numbers::sqrt2 * Op("Sign", {x}) * Op("Sqrt", {Op("Abs", {root - middle})});
}

// A score of zero stays zero, and the others share the probability.
Expr SoftmaxOfNonzero(const Expr& scores) {
  const Expr is_zero = Op("LessEqual", {Op("Abs", {scores}), ScalarLike(scores, 1e-7)});
  const Expr lowest = ScalarLike(scores, std::numeric_limits<float>::lowest());
  return ZeroIf(is_zero, Op("Softmax", {Select(is_zero, lowest, scores)}));
}

}  // namespace

Expr Floats(const Expr& like, const std::vector<float>& values, Dims shape) {
  return Cast(like.builder->Constant(VectorOf(values).Reshaped(std::move(shape))), like.dtype());
}

absl::StatusOr<Expr> AsRows(const Expr& x) {
  if (!x.shape().has_rank())
    return Reshape(x, Concat({Int64s(x, {-1}), SliceAxis(Shape64(x), 0, -1)}));
  REQUIRE(x.shape().rank() == 1 || x.shape().rank() == 2, "the input has shape ", x.shape(),
          ", but must be a vector or a matrix");
  return x.shape().rank() == 1 ? Unsqueeze(x, {0}) : x;
}

absl::StatusOr<Expr> Products(const Expr& x, const std::vector<float>& values, int64_t count) {
  REQUIRE(count > 0 && !values.empty() && std::ssize(values) % count == 0, "cannot cut ",
          values.size(), " coefficients into ", count, " vectors");
  return MatMul(x, Floats(x, values, {count, std::ssize(values) / count}), false, true);
}

// The terms cancel where two rows are near each other, which float32 would not survive.
Expr SquaredDistances(const Expr& a, const Expr& b) {
  const Expr x = Cast(a, DType::kFloat64);
  const Expr y = Cast(b, DType::kFloat64);
  const Expr norms =
      Reduce("Sum", x * x, Int64(x, 1)) + Reduce("Sum", y * y, Int64(x, 1), /*keep_dims=*/false);
  const Expr distances = norms - 2 * MatMul(x, y, false, true);
  return ZeroIf(IsNegative(distances), distances);
}

absl::StatusOr<Tensor> ClassLabels(OnnxNode& n, std::string_view ints) {
  const std::vector<std::string> names = n.Strings("classlabels_strings");
  const Dims numbers = n.Ints(ints);
  REQUIRE(names.empty() != numbers.empty(), "needs either 'classlabels_strings' or ", Quote(ints));
  return names.empty() ? VectorOf(numbers) : VectorOf(names);
}

Expr BestColumn(const Expr& scores) { return Op("ArgMax", {scores, Int64(scores, 1)}); }

Expr IsAbove(const Expr& column, double threshold) {
  return Cast(Less(ScalarLike(column, threshold), Squeeze(column, {1})), DType::kInt64);
}

absl::Status SetClasses(OnnxNode& n, const Tensor& labels, const Expr& best, const Expr& scores) {
  RETURN_IF_ERROR(n.Set(Gather(n.builder().Constant(labels), best)));
  return n.Set(Cast(scores, DType::kFloat32), 1);
}

absl::StatusOr<int> PositionAmong(std::span<const std::string_view> choices, std::string_view name,
                                  std::string_view attr) {
  const auto found = std::ranges::find(choices, name);
  REQUIRE(found != choices.end(), Quote(attr), " has ", Quote(name), ", but must have one of ",
          absl::StrJoin(choices, ", "));
  return static_cast<int>(found - choices.begin());
}

absl::StatusOr<PostTransform> PostTransformOf(OnnxNode& n) {
  constexpr std::string_view kNames[] = {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"};
  ASSIGN_OR_RETURN(const int position,
                   PositionAmong(kNames, n.String("post_transform", "NONE"), "post_transform"));
  return static_cast<PostTransform>(position);
}

Expr Transformed(const Expr& scores, int64_t columns, PostTransform transform) {
  if (transform == PostTransform::kProbit) return Probit(scores);
  if (transform == PostTransform::kNone || columns == 1) return scores;
  if (transform == PostTransform::kSoftmaxZero) return SoftmaxOfNonzero(scores);
  return Op(transform == PostTransform::kSoftmax ? "Softmax" : "Sigmoid", {scores});
}

Expr BothClasses(const Expr& column, bool is_probability, PostTransform transform) {
  if (transform == PostTransform::kLogistic) return Op("Sigmoid", {Concat({-column, column}, 1)});
  if (transform == PostTransform::kProbit) return Probit(Concat({1 - column, column}, 1));
  return Concat({is_probability ? 1 - column : -column, column}, 1);
}

}  // namespace tensorweir::onnx_import
