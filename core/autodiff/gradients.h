// Reverse-mode automatic differentiation: adds the nodes that compute gradients to a graph.
#pragma once

#include <span>
#include <vector>

#include "core/ops/support/backprop.h"

namespace tensorweir {

// Returns whether the edge is a floating-point tensor, a handle to a floating-point variable, a
// list or an optional.
bool IsDifferentiable(const Edge& edge);

// Returns whether gradients treat the node's outputs as constants.
bool StopsGradient(const Node& node);

// Returns the nodes that a gradient of `ys` can reach, in order of id.
std::vector<const Node*> DifferentiableAncestors(std::span<const Edge> ys,
                                                 const absl::flat_hash_set<Edge>& stops = {});

struct GradientRequest {
  std::vector<Edge> ys;
  std::vector<Edge> xs;
  // This is empty, or has each y's own gradient. An absent one stands for ones.
  std::vector<Expr> weights = {};
  absl::flat_hash_set<Edge> stops = {};
};

// Counts how much work differentiating functions has taken so far. Recursion, or calls that fan
// out, would otherwise have no end.
struct GradientBudget {
  int depth = 0;
  int64_t copied_nodes = 0;
};

// Adds the gradient of the sum of the ys with respect to each x. The result is absent for an x that
// no gradient reaches.
absl::StatusOr<std::vector<Gradient>> BuildGradients(GraphBuilder& builder,
                                                     const GradientRequest& request,
                                                     GradientBudget& budget);
// Adds the same gradients, and makes each of them dense.
absl::StatusOr<std::vector<Expr>> BuildGradients(GraphBuilder& builder, std::span<const Edge> ys,
                                                 std::span<const Edge> xs);

// Returns the tensor of ones that seeds the gradient of y, in a form that FindLosses knows.
Expr GradientSeed(const Expr& y);
// Finds the ys of the gradients that `roots` depend on. It leaves out those that only went into
// another y, as that of a gradient penalty does, and those that were given weights.
std::vector<Edge> FindLosses(std::span<const Node* const> roots);

// Returns the gradient of x as a dense tensor. An absent gradient stays absent.
Expr Dense(const Gradient& gradient, const Expr& x);

}  // namespace tensorweir
