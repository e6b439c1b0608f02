// Constant folding of one node, for the analyses that follow a graph without compiling it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/compiler/ir/environment.h"

namespace tensorweir {

// Computes the outputs of a node that has no effects and calls no functions. It needs no lease of a
// device. It returns nothing if the node fails, or takes more work or memory than folding allows.
std::optional<std::vector<Tensor>> FoldNode(const Node& node, std::span<const Tensor> inputs,
                                            const Environment& environment);

}  // namespace tensorweir
