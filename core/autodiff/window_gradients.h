// Adds up the gradients of many slices of one tensor with a single scatter.
#pragma once

#include <span>

#include "core/ops/support/backprop.h"

namespace tensorweir {

// Below this many slices, padding each gradient to the full size and adding those is about as fast
// as a scatter, which has an index to follow for each row.
inline constexpr size_t kMinScatteredWindows = 16;

// Returns the dense gradient of the tensor that all the `windows` were sliced from. They may
// overlap or repeat. Its work and memory are linear in the sizes of the tensor and of the windows,
// and no shape has to be known yet.
Expr ScatterWindows(std::span<const WindowGradient> windows);

}  // namespace tensorweir
