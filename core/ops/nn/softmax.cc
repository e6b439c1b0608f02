// Softmax and the cross-entropies built on it.
#include <algorithm>

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using ir::Reduction;

Array RowSum(const Array& x) { return Reduce(Reduction::kSum, x, {x.rank() - 1}); }

// Holds the parts of a softmax along the last axis. Subtracting each row's maximum keeps exp
// finite.
struct SoftmaxParts {
  explicit SoftmaxParts(const Array& logits)
      : shifted(logits - Reduce(Reduction::kMax, logits, {logits.rank() - 1})),
        exps(Exp(shifted)),
        sums(RowSum(exps)) {}
  Array Probabilities() const { return exps * (1 / sums); }
  Array Logarithms() const { return shifted - Log(sums); }

  Array shifted;
  Array exps;
  Array sums;
};

absl::Status RowsShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtLeast(0, 1));
  return SameAsInput(c);
}

absl::Status SetLossShapes(ShapeContext& c, int64_t rows, int64_t classes) {
  RETURN_IF_ERROR(c.SetShape(Dims{rows}, 0));
  return c.SetShape(Dims{rows, classes}, 1);
}

absl::Status SetLosses(Lowering& l, const Array& losses, const Array& backprop) {
  RETURN_IF_ERROR(l.Set(Cast(Reshape(losses, l.output_shape(0)), l.input(0).dtype), 0));
  return l.Set(Cast(backprop, l.input(0).dtype), 1);
}

absl::Status SparseShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2));
  RETURN_IF_ERROR(c.RequireRank(1, 1));
  if (c.shape(0).dim(1) == 0) return c.BadShape(0, "have at least one class");
  if (!DimsAgree(c.shape(0).dim(0), c.shape(1).dim(0))) {
    return c.BadShape(1, absl::StrCat("have one label for each row of ", c.shape(0)));
  }
  return SetLossShapes(c, std::max(c.shape(0).dim(0), c.shape(1).dim(0)), c.shape(0).dim(1));
}

absl::Status LowerSparse(Lowering& l) {
  const Array logits = Widen(l.input(0));
  const Array labels = Reshape(l.input(1), {logits.dim(0), 1});
  if (logits.size() == 0) return SetLosses(l, RowSum(logits), logits);
  CheckIndices(labels, logits.dim(1), "label");
  const Array is_label =
      Apply(ir::Fn::kEqual, {labels, Iota(l.emitter(), labels.dtype, logits.dim(1))});
  const SoftmaxParts softmax(logits);
  const Array chosen = RowSum(Select(is_label, softmax.shifted, ScalarLike(logits, 0)));
  return SetLosses(l, Log(softmax.sums) - chosen,
                   softmax.Probabilities() - Cast(is_label, logits.dtype));
}

absl::Status DenseShape(ShapeContext& c) {
  ASSIGN_OR_RETURN(const PartialShape shape, BroadcastShapes(c.shape(0), c.shape(1)));
  if (!shape.IsCompatible(PartialShape::OfRank(2))) {
    return InvalidArgument("features and labels must broadcast to a matrix, not to ", shape);
  }
  return SetLossShapes(c, shape.dim(0), shape.dim(1));
}

absl::Status LowerDense(Lowering& l) {
  const SoftmaxParts softmax(BroadcastTo(Widen(l.input(0)), l.output_shape(1)));
  const Array labels = Widen(l.input(1));
  return SetLosses(l, -RowSum(labels * softmax.Logarithms()), softmax.Probabilities() - labels);
}

Expr RowSum(const Expr& x) { return Op("Sum", {x, x.builder->Ints({-1})}, {{"keep_dims", true}}); }

Expr ThroughSoftmax(const Expr& softmax, const Expr& grad) {
  return (grad - RowSum(grad * softmax)) * softmax;
}

Expr LossGradient(Backprop& g) { return Op("ExpandDims", {g.grad(0), g.builder().Ints({-1})}); }

// The second output is the loss's gradient already. It has one of its own in second derivatives.
Expr LogitsGradient(Backprop& g, const Expr& logits) {
  const Expr first = LossGradient(g) * g.output(1);
  return g.has_grad(1) ? first + ThroughSoftmax(Op("Softmax", {logits}), g.grad(1)) : first;
}

void DenseGradient(Backprop& g) {
  const Expr logits = Op("BroadcastTo", {g.input(0), ShapeOf(g.output(1))});
  g.SetUnbroadcast(0, LogitsGradient(g, logits));
  const Expr labels = -LossGradient(g) * Op("LogSoftmax", {logits});
  g.SetUnbroadcast(1, g.has_grad(1) ? labels - g.grad(1) : labels);
}

OpDef::LowerRule LowerPart(Array (SoftmaxParts::*part)() const) {
  return [part](Lowering& l) {
    return l.Set(Cast((SoftmaxParts(Widen(l.input(0))).*part)(), l.input(0).dtype));
  };
}

void Declare(OpRegistry& ops) {
  ops.Add("Softmax(logits: T) -> (softmax: T)")
      .Summary("exp(logits), scaled to sum to 1 along the last axis.")
      .Type("T", kFloatTypes)
      .Shape(RowsShape)
      .Lower(LowerPart(&SoftmaxParts::Probabilities))
      .Batches({LastAxisIsNotBatch})
      .Gradient([](Backprop& g) { g.Set(0, ThroughSoftmax(g.output(), g.grad())); });
  ops.Add("LogSoftmax(logits: T) -> (logsoftmax: T)")
      .Summary("The logarithm of Softmax, without its underflow.")
      .Type("T", kFloatTypes)
      .Shape(RowsShape)
      .Lower(LowerPart(&SoftmaxParts::Logarithms))
      .Batches({LastAxisIsNotBatch})
      .Gradient(
          [](Backprop& g) { g.Set(0, g.grad() - RowSum(g.grad()) * Op("Exp", {g.output()})); });
  ops.Add(
         "SparseSoftmaxCrossEntropyWithLogits(features: T, labels: Tlabels) -> (loss: T, backprop: "
         "T)")
      .Summary("Each row's cross-entropy against a class number, and its gradient.")
      .Type("T", kFloatTypes)
      .Type("Tlabels", kIndexTypes, DType::kInt64)
      .Shape(SparseShape)
      .Lower(LowerSparse)
      .Gradient([](Backprop& g) { g.Set(0, LogitsGradient(g, g.input(0))); });
  ops.Add("SoftmaxCrossEntropyWithLogits(features: T, labels: T) -> (loss: T, backprop: T)")
      .Summary("Each row's cross-entropy against probabilities that sum to 1, and its gradient.")
      .Type("T", kFloatTypes)
      .Shape(DenseShape)
      .Lower(LowerDense)
      .Gradient(DenseGradient);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
