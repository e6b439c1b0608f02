// The losses of classifiers. Classes lie along axis 1.

#include "core/formats/onnx/support/extents.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

absl::Status SetLoss(OnnxNode& n, const Expr& log_probabilities) {
  const Expr given = Cast(n.input(1), DType::kInt64);
  const Expr is_ignored = n.has_attr("ignore_index")
                              ? Op("Equal", {given, Int64(given, n.Int("ignore_index", 0))})
                              : Bool(given, false);
  const Expr labels = ZeroIf(is_ignored, given);
  const Expr shape = Shape64(log_probabilities);
  const Expr column =
      Concat({SliceAxis(shape, 0, 0, 1), Int64s(shape, {1}), SliceAxis(shape, 0, 2)});
  const Expr picked = Widen(ReshapeLike(
      Op("GatherElements", {log_probabilities, Reshape(labels, column)}, {{"axis", int64_t{1}}}),
      given));
  // Looking a weight up also refuses a negative label, which would else count from the end.
  const Expr by_class = Op(
      "BroadcastTo",
      {n.has_input(2) ? Widen(n.statistic(2)) : ScalarLike(picked, 1), SliceAxis(shape, 0, 1, 2)});
  const Expr weights = ZeroIf(is_ignored, Gather(by_class, labels));
  Expr loss = ZeroIf(is_ignored, -picked * weights);

  const std::string reduction = n.String("reduction", "mean");
  REQUIRE(reduction == "none" || reduction == "sum" || reduction == "mean", "'reduction' is ",
          Quote(reduction), ", but must be none, sum or mean");
  const auto total = [](const Expr& x) {
    return Reduce("Sum", x, AxesFrom(x, 0), /*keep_dims=*/false);
  };
  if (reduction != "none") loss = total(loss);
  if (reduction == "mean") loss = loss / total(weights);
  return n.Set(Cast(loss, n.input().dtype()));
}

absl::Status SoftmaxCrossEntropyLoss(OnnxNode& n) {
  const Expr log_probabilities = AlongAxis("LogSoftmax", Widen(n.input()), 1);
  RETURN_IF_ERROR(n.Set(Cast(log_probabilities, n.input().dtype()), 1));
  return SetLoss(n, log_probabilities);
}

void Declare(Rules& rules) {
  rules.Add("NegativeLogLikelihoodLoss", [](OnnxNode& n) { return SetLoss(n, n.input()); });
  rules.Add("SoftmaxCrossEntropyLoss", SoftmaxCrossEntropyLoss);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
