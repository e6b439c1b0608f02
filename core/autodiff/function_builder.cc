#include "core/autodiff/function_builder.h"

#include <algorithm>

namespace tensorweir {

namespace {

constexpr int kMaxDepth = 64;
constexpr int64_t kMaxCopiedNodes = 1'000'000;

std::vector<Edge> Marked(std::span<const Edge> edges, const Mask& mask) {
  std::vector<Edge> marked;
  for (size_t i = 0; i < mask.size(); ++i) {
    if (mask[i]) marked.push_back(edges[i]);
  }
  return marked;
}

}  // namespace

Expr FunctionBuilder::AddArgument(DType dtype) {
  const Expr argument = builder_.Op("Placeholder", {}, {{"dtype", dtype}});
  arguments.push_back(argument.edge);
  return argument;
}

absl::Status FunctionBuilder::Copy(const Function& function, std::span<const Edge> inputs,
                                   GradientBudget& budget) {
  RETURN_IF_ERROR(function.import_error);
  const std::vector<const Node*> nodes = function.body.nodes();
  if (budget.depth >= kMaxDepth)
    return Unimplemented("cannot differentiate a recursive function, or calls nested ", kMaxDepth,
                         " deep");
  budget.copied_nodes += std::ssize(nodes);
  if (budget.copied_nodes > kMaxCopiedNodes)
    return ResourceExhausted("the calls to differentiate have over ", kMaxCopiedNodes,
                             " nodes in all");
  if (!std::ranges::equal(inputs, function.argument_types, {},
                          [](const Edge& input) { return input.info().dtype; })) {
    return InvalidArgument("its inputs do not fit the function ", Quote(function.name));
  }
  // The arguments are the first nodes of a body.
  NodeCopier copier(edit_);
  RETURN_IF_ERROR(copier.Copy(std::span(nodes).first(inputs.size())));
  for (size_t i = 0; i < inputs.size(); ++i)
    edit_.Refine(arguments.emplace_back(copier.Of(function.arguments[i])),
                 {.dtype = inputs[i].info().dtype, .held = inputs[i].info().held});
  RETURN_IF_ERROR(copier.Copy(std::span(nodes).subspan(inputs.size())));
  for (const Edge& result : function.results) results.push_back(copier.Of(result));
  for (const Node* effect : function.effects) effects_.push_back(copier.Of(effect));
  return absl::OkStatus();
}

Mask FunctionBuilder::ResultsOf(const Mask& marked_arguments) const {
  NodeSet reached;
  for (const Edge& argument : Marked(arguments, marked_arguments)) reached.insert(argument.node);
  const auto is_reached = [&](const Edge& edge) {
    return reached.contains(edge.node) && (edge.node->op == nullptr || IsDifferentiable(edge));
  };
  for (const Node* node : DifferentiableAncestors(results)) {
    if (!StopsGradient(*node) && std::ranges::any_of(node->inputs, is_reached))
      reached.insert(node);
  }
  Mask mask;
  for (const Edge& result : results) mask.push_back(is_reached(result));
  return mask;
}

Mask FunctionBuilder::ArgumentsOf(const Mask& marked_results) const {
  const std::vector<const Node*> ancestors =
      DifferentiableAncestors(Marked(results, marked_results));
  Mask mask;
  for (const Edge& argument : arguments)
    mask.push_back(std::ranges::binary_search(ancestors, argument.node->id, {}, &Node::id));
  return mask;
}

absl::StatusOr<FunctionBuilder::Backward> FunctionBuilder::Differentiate(
    const Mask& marked_arguments, const Mask& marked_results, GradientBudget& budget) {
  const size_t copied = edit_.added().size();
  GradientRequest request{Marked(results, marked_results), Marked(arguments, marked_arguments)};
  FunctionParts parts{edit_.UniqueFunctionName("backward")};
  for (const Edge& y : request.ys) {
    RETURN_IF_ERROR(y.node->import_error);
    if (!IsDifferentiable(y))
      return Unimplemented("cannot tell which variable a function returns a handle to");
    parts.arguments.push_back(
        request.weights.emplace_back(builder_.Op("Placeholder", {}, {{"dtype", GradientType(y)}}))
            .edge);
  }
  ++budget.depth;
  ASSIGN_OR_RETURN(const std::vector<Gradient> gradients,
                   BuildGradients(builder_, request, budget));
  --budget.depth;
  for (size_t i = 0; i < gradients.size(); ++i) {
    const Expr x = builder_.Wrap(request.xs[i]);
    parts.results.push_back((gradients[i] ? Dense(gradients[i], x) : ZeroGradient(x)).edge);
  }
  RETURN_IF_ERROR(builder_.status());

  // New nodes that extend inner calls belong to the forward pass. Constants are copied, not taped.
  const std::vector<const Node*> all = edit_.added();
  std::vector<const Node*> extensions;
  std::ranges::copy_if(std::span(all).subspan(copied), std::back_inserter(extensions),
                       [](const Node* node) { return node->extends != nullptr; });
  const NodeSet forward = Upstream(extensions, /*control_edges=*/true);
  for (const Node* node : std::span(all).subspan(copied)) {
    if (!forward.contains(node)) backward_.insert(node);
  }
  const Subgraph body = FindSubgraph(parts.arguments, parts.results, {}, [&](const Node& node) {
    return backward_.contains(&node) || node.op_name == "Const";
  });
  parts.nodes = body.nodes;
  Backward backward;
  for (const Edge& capture : body.captures) {
    parts.arguments.push_back(capture);
    backward.tape.push_back(builder_.Wrap(capture));
  }
  ASSIGN_OR_RETURN(backward.function, AddFunction(edit_, parts));
  builder_.WorkFor(nullptr);
  return backward;
}

absl::StatusOr<FunctionRef> FunctionBuilder::Finish(std::string_view name) {
  RETURN_IF_ERROR(builder_.status());
  FunctionParts parts{edit_.UniqueFunctionName(name), arguments, edit_.added(), results, effects_};
  NodeSet dropped = backward_;
  for (const Edge& argument : arguments) dropped.insert(argument.node);
  std::erase_if(parts.nodes, [&](const Node* node) { return dropped.contains(node); });
  RETURN_IF_ERROR(AddFunction(edit_, parts).status());
  return FunctionRef{parts.name};
}

}  // namespace tensorweir
