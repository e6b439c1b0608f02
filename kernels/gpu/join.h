// Horizontal fusion: one launch that does the work of several, such as the updates of many
// variables.
#pragma once

#include <vector>

#include "kernels/gpu/launch_list.h"

namespace tensorweir::gpu {

// Returns fewer launches that do the same. Those given must be free to run in any order, or at
// once.
std::vector<Launch> Join(std::vector<Launch> launches, const Limits& limits);

}  // namespace tensorweir::gpu
