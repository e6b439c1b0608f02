// Linear classifiers and regressors.

#include "core/formats/onnx/ml/scores.h"

namespace tensorweir::onnx_import {
namespace {

absl::StatusOr<Expr> LinearScores(OnnxNode& n, int64_t columns) {
  ASSIGN_OR_RETURN(const Expr x, AsRows(Cast(n.input(), DType::kFloat32)));
  ASSIGN_OR_RETURN(const Expr products, Products(x, n.Floats("coefficients"), columns));
  const std::vector<float> intercepts = n.Floats("intercepts");
  if (intercepts.empty()) return products;
  REQUIRE(std::ssize(intercepts) == columns, "has ", intercepts.size(), " intercepts for ", columns,
          " targets");
  return products + Floats(x, intercepts, {columns});
}

absl::Status LinearRegressor(OnnxNode& n) {
  const int64_t targets = n.Int("targets", 1);
  ASSIGN_OR_RETURN(const PostTransform transform, PostTransformOf(n));
  ASSIGN_OR_RETURN(const Expr scores, LinearScores(n, targets));
  return n.Set(Transformed(scores, targets, transform));
}

// Two classes may share one score, which is positive for the second.
absl::Status LinearClassifier(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Tensor labels, ClassLabels(n, "classlabels_ints"));
  ASSIGN_OR_RETURN(const PostTransform transform, PostTransformOf(n));
  const int64_t intercepts = std::ssize(n.Floats("intercepts"));
  const PartialShape shape = n.input().shape();
  const bool has_one_score =
      intercepts == 1 || (intercepts == 0 && shape.rank() > 0 &&
                          shape.dim(-1) == std::ssize(n.Floats("coefficients")));
  if (has_one_score && labels.size() == 2) {
    ASSIGN_OR_RETURN(const Expr score, LinearScores(n, 1));
    return SetClasses(n, labels, IsAbove(score, 0),
                      BothClasses(score, /*is_probability=*/true, transform));
  }
  ASSIGN_OR_RETURN(const Expr scores, LinearScores(n, labels.size()));
  return SetClasses(n, labels, BestColumn(scores), Transformed(scores, labels.size(), transform));
}

// A request carries no maps, so the scores stay a matrix with a column for each class.
absl::Status ZipMap(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Tensor labels, ClassLabels(n, "classlabels_int64s"));
  ASSIGN_OR_RETURN(const Expr scores, AsRows(n.input()));
  REQUIRE(DimsAgree(scores.shape().dim(1), labels.size()), "has ", labels.size(),
          " labels for scores of shape ", scores.shape());
  return n.Set(scores);
}

void Declare(Rules& rules) {
  rules.Add("ai.onnx.ml.LinearClassifier", LinearClassifier);
  rules.Add("ai.onnx.ml.LinearRegressor", LinearRegressor);
  rules.Add("ai.onnx.ml.ZipMap", ZipMap);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
