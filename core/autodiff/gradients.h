#pragma once

#include <span>
#include <vector>

#include "core/ops/support/backprop.h"

namespace tensorweir {

// Floating-point tensors, handles to floating-point variables, lists and optionals.
bool IsDifferentiable(const Edge& edge);

// Whether gradients treat the node's outputs as constants.
bool StopsGradient(const Node& node);

// The nodes from which a gradient of `ys` can reach, in order of id.
std::vector<const Node*> DifferentiableAncestors(std::span<const Edge> ys,
                                                 const absl::flat_hash_set<Edge>& stops = {});

struct GradientRequest {
  std::vector<Edge> ys;
  std::vector<Edge> xs;
  std::vector<Expr> weights = {};  // None, or for each y its own gradient. An absent one is ones.
  absl::flat_hash_set<Edge> stops = {};
};

// How much differentiating functions has taken so far. Recursion, or calls that fan out, would
// otherwise have no end.
struct GradientBudget {
  int depth = 0;
  int64_t copied_nodes = 0;
};

// Adds the gradient of the sum of the ys with respect to each x. That of an x which no gradient
// reaches is absent.
absl::StatusOr<std::vector<Gradient>> BuildGradients(GraphBuilder& builder,
                                                     const GradientRequest& request,
                                                     GradientBudget& effort);
// The same, with every gradient dense.
absl::StatusOr<std::vector<Expr>> BuildGradients(GraphBuilder& builder, std::span<const Edge> ys,
                                                 std::span<const Edge> xs);

// Gives the ones from which the gradient of y sets out, in a form that FindLosses knows.
Expr GradientSeed(const Expr& y);
// Finds the ys of the gradients that `roots` depend on. It leaves out those that only went into
// another y, as that of a gradient penalty does, and those that were given weights.
std::vector<Edge> FindLosses(std::span<const Node* const> roots);

// The whole gradient of x. An absent one stays absent.
Expr Dense(const Gradient& gradient, const Expr& x);

}  // namespace tensorweir
