#pragma once

#include <span>
#include <vector>

#include "core/graph/builder.h"

namespace tensorweir {

// Floating-point tensors, and handles to floating-point variables.
bool IsDifferentiable(const Edge& edge);

// The nodes from which a gradient of `ys` can reach, in order of id.
std::vector<const Node*> DifferentiableAncestors(std::span<const Edge> ys);

// Adds the gradient of the sum of `ys` with respect to each of `xs`. The result for an x that no
// gradient reaches is a default Expr.
absl::StatusOr<std::vector<Expr>> BuildGradients(GraphBuilder& builder, std::span<const Edge> ys,
                                                 std::span<const Edge> xs);

}  // namespace tensorweir
