// Differentiates calls, conditionals and loops, whose bodies are functions.
#pragma once

#include "core/autodiff/gradients.h"

namespace tensorweir {

// Applies the gradient rule of calls, conditionals and While loops, for the `wanted` inputs.
//
// A reverse pass needs values from inside the forward one: its tape. Nodes never change, so a node
// is added that extends the original with the tape as further outputs. Nothing is computed twice,
// and random numbers and writes stay those of the forward pass.
absl::Status DifferentiateCall(Backprop& g, const std::vector<bool>& wanted,
                               GradientBudget& budget);

}  // namespace tensorweir
