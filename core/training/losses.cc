#include "core/training/losses.h"

#include "core/formats/models/classifier.h"
#include "core/ops/support/backprop.h"
#include "core/ops/support/dims.h"

namespace tensorweir {
namespace {

constexpr const char* kCriterionNames[] = {"cross_entropy", "binary_cross_entropy",
                                           "mean_squared_error"};

Expr MeanOf(const Expr& x) { return Op("Mean", {Flatten(x), x.builder->Ints({0})}); }

Expr Loss(const Graph& graph, Criterion criterion, const Expr& output, const Expr& labels) {
  if (criterion == Criterion::kCrossEntropy) {
    Expr logits = LogitsOf(graph, output, "Softmax");
    if (output.shape().rank() > 2)
      logits = Reshape(logits, output.builder->Ints({-1, output.shape().dim(-1)}));
    return MeanOf(Op("SparseSoftmaxCrossEntropyWithLogits",
                     {logits, output.shape().rank() > 2 ? Flatten(labels) : labels}));
  }
  // Labels of another shape must be refused, and not broadcast.
  const Expr wanted = Reshape(labels, ShapeOf(output));
  return MeanOf(
      criterion == Criterion::kMeanSquaredError
          ? Op("SquaredDifference", {output, wanted})
          : Op("SigmoidCrossEntropyWithLogits", {LogitsOf(graph, output, "Sigmoid"), wanted}));
}

absl::Status CheckOutput(const Edge& output, Criterion criterion) {
  const TensorInfo& info = output.info();
  if (criterion == Criterion::kCrossEntropy &&
      (info.shape.rank() < 2 || info.shape.dim(-1) < 2 || info.shape.dim(-1) > INT32_MAX)) {
    return output.node->WithNodeContext(InvalidArgument(
        "has shape ", info.shape,
        ", but cross_entropy needs a score for each of several classes in the last axis"));
  }
  if (!kFloatTypes.contains(info.dtype) || info.shape.rank() < 1) {
    return output.node->WithNodeContext(
        InvalidArgument("is ", info.dtype, info.shape,
                        ", but a loss needs floats that have rows and a known rank"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<LossNodes> AddLoss(Graph& graph, const LossOptions& options) {
  const auto& [criterion, output, training_output, prefix] = options;
  RETURN_IF_ERROR(CheckOutput(output, criterion));
  const bool classifies = criterion == Criterion::kCrossEntropy;
  LossNodes nodes{prefix + "labels", prefix + "loss", classifies ? prefix + "accuracy" : "",
                  prefix + (training_output.node == nullptr ? "loss" : "training/loss")};
  // The inner nodes are named after what the loss is, which shows a later call that it is there.
  const std::string scope = absl::StrCat(prefix, kCriterionNames[static_cast<int>(criterion)], "/",
                                         output.node->name, "/", output.port);
  GraphEdit edit(graph);
  if (edit.Find(scope + "/Mean") != nullptr && edit.Find(nodes.training_loss) != nullptr)
    return nodes;
  GraphBuilder builder(edit, "criterion");
  builder.BuildForClient(scope);
  // The labels' first axis is free even where the model's is not, since a data set has more rows.
  Dims shape = WithSize(output.info().shape.dims(), 0, kUnknown);
  if (classifies) shape.pop_back();
  const Expr labels = builder.NamedOp(nodes.labels, "Placeholder", {},
                                      {{"dtype", classifies ? DType::kInt64 : output.info().dtype},
                                       {"shape", PartialShape(shape)}});
  RETURN_IF_ERROR(builder.status());
  builder.NamedOp(nodes.loss, "Identity", {Loss(graph, criterion, builder.Wrap(output), labels)});
  if (classifies) {
    const Expr is_right = Op("Equal", {BestClass(builder.Wrap(output)), labels});
    builder.NamedOp(nodes.accuracy, "Identity", {MeanOf(Cast(is_right, DType::kFloat32))});
  }
  if (training_output.node != nullptr) {
    builder.NamedOp(nodes.training_loss, "Identity",
                    {Loss(graph, criterion, builder.Wrap(training_output), labels)});
  }
  RETURN_IF_ERROR(builder.status());
  edit.Commit();
  return nodes;
}

}  // namespace tensorweir
