// Writes a tensor as a formula, for people to read.
#pragma once

#include <string>

#include "core/graph/node.h"

namespace tensorweir {

inline constexpr int kMaxFormulaDepth = 100;

// Returns text such as "tanh(x @ w + b)". Placeholders, variables and whatever is more than `depth`
// ops away go by their names, as do constants unless they are small and `shows_constants`.
std::string FormulaOf(const Edge& edge, int depth, bool shows_constants);

}  // namespace tensorweir
