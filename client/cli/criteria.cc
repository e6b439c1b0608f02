#include "client/cli/criteria.h"

#include "absl/strings/str_join.h"
#include "client/cli/printing.h"
#include "client/cli/signatures.h"
#include "client/cli/workspace.h"

namespace tensorweir::cli {
namespace {

using client::Graph;
using client::Output;

// `given` is the value of --output, which may be empty.
absl::StatusOr<std::string> ChooseOutput(const client::Session& session, const std::string& given,
                                         const std::string& criterion) {
  ASSIGN_OR_RETURN(const v1::ModelInfo info, InfoOf(session));
  const auto tensors = info.signatures().find("tensors");
  // The outputs that such a classifier serves are probabilities already.
  if (info.format() == "Hugging Face" && tensors != info.signatures().end() &&
      tensors->second.outputs().contains("logits")) {
    if (given == "scores" && criterion.ends_with("cross_entropy"))
      return Invalid(criterion,
                     " needs logits, and 'scores' has probabilities; leave --output out");
    if (given.empty()) return "logits";
  }
  if (!given.empty()) return given;
  ASSIGN_OR_RETURN(const Strings outputs, DefaultOutputs(session));
  if (outputs.size() == 1) return outputs[0];
  return Invalid("--criterion needs --output, the tensor to compare with the labels",
                 outputs.empty() ? "" : "; the model has ", absl::StrJoin(outputs, ", "));
}

Output Flatten(Graph& g, const Output& x) { return g.Op("Reshape", {x, g.Ints({-1})}); }

Output MeanOf(Graph& g, const Output& x) { return g.Op("Mean", {Flatten(g, x), g.Ints({0})}); }

// The labels' first axis is free even where the model's is not, since a data set has more rows.
Output Labels(Graph& g, v1::DataType dtype, Shape shape) {
  shape[0] = -1;
  return g.Placeholder("labels", dtype, shape);
}

// Returns the mean loss, and adds "accuracy".
absl::StatusOr<Output> CrossEntropy(Graph& g, Output logits, const Shape& shape,
                                    const std::string& scope) {
  if (shape.size() < 2 || shape.back() < 2 || shape.back() > INT32_MAX)
    return Invalid("cross_entropy needs a score for each of several classes in the last axis, but ",
                   Quote(logits.name()), " has shape ", client::ShapeText(shape));
  Output labels = Labels(g, v1::DT_INT64, {shape.begin(), shape.end() - 1});
  Output loss;
  Output accuracy;
  {
    const Graph::Scope inside = g.NameScope(scope);
    if (shape.size() > 2) {
      logits = g.Op("Reshape", {logits, g.Ints({-1, static_cast<int32_t>(shape.back())})});
      labels = Flatten(g, labels);
    }
    loss = MeanOf(g, g.Op("SparseSoftmaxCrossEntropyWithLogits", {logits, labels}));
    const Output is_right = g.Op("Equal", {g.Op("ArgMax", {logits, g.Scalar(1)}), labels});
    accuracy = MeanOf(g, g.Op("Cast", {is_right}, {{"DstT", v1::DT_FLOAT}}));
  }
  g.Op("Identity", {accuracy}, {}, "accuracy");
  return loss;
}

// Returns the mean of an op that compares each element with its label.
Output Elementwise(Graph& g, const char* op, const Output& output, v1::DataType dtype,
                   const Shape& shape, const std::string& scope) {
  const Output labels = Labels(g, dtype, shape);
  const Graph::Scope inside = g.NameScope(scope);
  // Labels of another shape must be refused, and not broadcast.
  return MeanOf(g, g.Op(op, {output, g.Op("Reshape", {labels, g.Op("Shape", {output})})}));
}

}  // namespace

absl::Status AddCriterion(const client::Session& session, const std::string& criterion,
                          std::string output) {
  ASSIGN_OR_RETURN(output, ChooseOutput(session, output, criterion));
  ASSIGN_OR_RETURN(DescribedTensor found, DescribeTensor(session, output));
  // The loss's nodes are named after what it is, which shows a later command that it is there.
  const std::string scope = absl::StrCat(criterion, "/", found.tensor.node, "/", found.tensor.port);
  if (DescribeTensor(session, scope + "/Mean").ok()) return absl::OkStatus();
  if (!found.type.shape || found.type.shape->empty())
    return Invalid("--criterion needs an output whose rank is known and that has rows, but ",
                   Quote(output), " is no such tensor");

  Graph g;
  found.tensor.graph = &g;
  Output loss;
  if (criterion == "cross_entropy") {
    ASSIGN_OR_RETURN(loss, CrossEntropy(g, found.tensor, *found.type.shape, scope));
  } else {
    const char* op =
        criterion == "mean_squared_error" ? "SquaredDifference" : "SigmoidCrossEntropyWithLogits";
    loss = Elementwise(g, op, found.tensor, found.type.dtype, *found.type.shape, scope);
  }
  g.Op("Identity", {loss}, {}, "loss");
  RETURN_IF_ERROR(g.status());
  v1::ExtendGraphRequest request;
  *request.mutable_graph() = g.def();
  RETURN_IF_ERROR(session.Call(&client::Client::Stub::ExtendGraph, std::move(request)).status())
          .SetPrepend()
      << "cannot add the --criterion: ";
  return absl::OkStatus();
}

}  // namespace tensorweir::cli
