#include "core/formats/models/classifier.h"

#include "core/ops/support/backprop.h"

namespace tensorweir {
namespace {

// Returns the node that makes a value, past identities and into the functions that are called.
const Node* SourceOf(const Graph& graph, Edge edge, bool& is_in_function) {
  // A function may call itself.
  constexpr int kMaxCalls = 100;
  for (int calls = 0; edge.node->op != nullptr && calls < kMaxCalls;) {
    const Node& node = *edge.node;
    if (node.op_name == "Identity" || node.op_name == "IdentityN") {
      edge = node.inputs[edge.port];
      continue;
    }
    if (!node.op_name.ends_with("PartitionedCall")) break;
    const Function* function = graph.FindFunction(node.callees()[0]);
    if (function == nullptr || edge.port >= std::ssize(function->results)) break;
    edge = function->results[edge.port];
    is_in_function = true;
    ++calls;
  }
  return edge.node;
}

}  // namespace

Expr LogitsOf(const Graph& graph, const Expr& output, std::string_view op) {
  bool is_in_function = false;
  const Node* source = SourceOf(graph, output.edge, is_in_function);
  if (source->op_name != op || source->op == nullptr) return output;
  if (!is_in_function) return output.builder->Wrap(source->inputs[0]);
  const auto log = [](const Expr& x) { return Op("Log", {1e-30 + Cast(x, DType::kFloat32)}); };
  return Cast(op == "Softmax" ? log(output) : log(output) - log(1 - output), output.dtype());
}

Expr BestClass(const Expr& logits) {
  return Op("ArgMax", {logits, logits.builder->Scalar(DType::kInt32, -1)});
}

absl::StatusOr<Ports> AddPrediction(Graph& graph, const Edge& output,
                                    std::span<const std::string> classes) {
  const TensorInfo& info = output.info();
  if (!kFloatTypes.contains(info.dtype) ||
      !info.shape.IsCompatible(Dims{kUnknown, std::ssize(classes)})) {
    return output.node->WithNodeContext(InvalidArgument("is ", info.dtype, info.shape,
                                                        ", but needs a score for each of ",
                                                        classes.size(), " classes"));
  }
  GraphEdit edit(graph);
  GraphBuilder builder(edit, "prediction");
  builder.BuildForClient("prediction");
  const Expr logits = LogitsOf(graph, builder.Wrap(output), "Softmax");
  const Expr names = builder.Constant(Tensor::Of<std::string>({std::ssize(classes)}, classes));
  Ports ports = {
      {"label", builder
                    .NamedOp(edit.UniqueName("label"), "GatherV2",
                             {names, BestClass(logits), builder.Scalar(DType::kInt32, 0)})
                    .edge},
      {"scores", builder.NamedOp(edit.UniqueName("scores"), "Softmax", {logits}).edge}};
  RETURN_IF_ERROR(builder.status());
  edit.Commit();
  return ports;
}

}  // namespace tensorweir
