#include "core/autodiff/gradients.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/ops/support/backprop.h"

namespace tensorweir {
namespace {

// Nothing is known of an unsupported node's outputs, so they may carry a gradient.
bool MayCarryGradient(const Edge& edge) {
  return edge.node->op == nullptr || IsDifferentiable(edge);
}

class ReversePass {
 public:
  explicit ReversePass(GraphBuilder& builder) : builder_(builder) {}

  absl::StatusOr<std::vector<Expr>> Run(std::span<const Edge> ys, std::span<const Edge> xs) {
    const absl::flat_hash_set<Edge> sources(xs.begin(), xs.end());
    absl::flat_hash_set<const Node*> downstream;
    const auto leads_to_x = [&](const Edge& edge) {
      return sources.contains(edge) || (downstream.contains(edge.node) && MayCarryGradient(edge));
    };
    const std::vector<const Node*> nodes = DifferentiableAncestors(ys);
    for (const Node* node : nodes) {
      if (std::ranges::any_of(node->inputs, leads_to_x)) downstream.insert(node);
    }

    for (const Edge& y : ys) Accumulate(y, Op("OnesLike", {builder_.Wrap(y)}));
    for (const Node* node : std::views::reverse(nodes)) {
      if (!downstream.contains(node) || !reached_.contains(node)) continue;
      ASSIGN_OR_RETURN(const std::vector<Expr> gradients, Differentiate(*node));
      for (size_t i = 0; i < gradients.size(); ++i) {
        if (gradients[i] && leads_to_x(node->inputs[i])) Accumulate(node->inputs[i], gradients[i]);
      }
    }
    std::vector<Expr> results;
    for (const Edge& x : xs) results.push_back(Total(x));
    RETURN_IF_ERROR(builder_.status());
    return results;
  }

 private:
  void Accumulate(const Edge& edge, const Expr& gradient) {
    parts_[edge].push_back(gradient);
    reached_.insert(edge.node);
  }

  Expr Total(const Edge& edge) {
    std::vector<Expr>& parts = parts_[edge];
    builder_.WorkFor(edge.node);
    if (parts.size() > 1) parts = {builder_.Op("AddN", parts)};
    return parts.empty() ? Expr() : parts[0];
  }

  absl::StatusOr<std::vector<Expr>> Differentiate(const Node& node) {
    RETURN_IF_ERROR(node.defect);
    if (!node.op->gradient) return node.Blame(Unimplemented("this op has no gradient"));
    std::vector<Expr> incoming;
    incoming.reserve(node.outputs.size());
    for (int port = 0; port < std::ssize(node.outputs); ++port)
      incoming.push_back(Total({&node, port}));
    Backprop backprop(builder_, node, std::move(incoming));
    node.op->gradient(backprop);
    RETURN_IF_ERROR(builder_.status());
    return backprop.results();
  }

  GraphBuilder& builder_;
  absl::flat_hash_map<Edge, std::vector<Expr>> parts_;  // What each consumer contributed.
  absl::flat_hash_set<const Node*> reached_;
};

}  // namespace

bool IsDifferentiable(const Edge& edge) {
  const TensorInfo& info = edge.info();
  return kFloatTypes.contains(info.held != nullptr ? info.held->dtype : info.dtype);
}

std::vector<const Node*> DifferentiableAncestors(std::span<const Edge> ys) {
  absl::flat_hash_set<const Node*> seen;
  std::vector<const Node*> nodes;
  const auto visit = [&](const Edge& edge) {
    if (MayCarryGradient(edge) && seen.insert(edge.node).second) nodes.push_back(edge.node);
  };
  std::ranges::for_each(ys, visit);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows during the loop.
  for (size_t i = 0; i < nodes.size(); ++i) std::ranges::for_each(nodes[i]->inputs, visit);
  std::ranges::sort(nodes, {}, &Node::id);
  return nodes;
}

absl::StatusOr<std::vector<Expr>> BuildGradients(GraphBuilder& builder, std::span<const Edge> ys,
                                                 std::span<const Edge> xs) {
  for (const Edge& y : ys) {
    RETURN_IF_ERROR(y.node->defect);
    if (!kFloatTypes.contains(y.info().dtype)) {
      return y.node->Blame(InvalidArgument("is ", y.info().dtype,
                                           ", but only floating-point tensors have gradients"));
    }
  }
  for (const Edge& x : xs) {
    if (!IsDifferentiable(x))
      return x.node->Blame(
          InvalidArgument("is not a floating-point tensor or variable, so it has no gradient"));
  }
  return ReversePass(builder).Run(ys, xs);
}

}  // namespace tensorweir
