// The formats in which the CPU keeps prepacked weights, and the kernel that makes them.
//
// float32 is dense [panels, depth, PanelWidth(n)]. A narrow type is dense [blocks, panels, rows,
// kPanel], where the last two axes are one block of narrow.h. Zeros pad the last panel.
#pragma once

#include <optional>

#include "kernels/cpu/matmul/narrow.h"
#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

// Returns whether a product has the depth and the columns to gain from narrow types. That also
// keeps in float32 the small products that are no layers, such as those of positions.
inline bool IsWorthNarrowing(int64_t depth, int64_t columns) {
  return depth >= 32 && columns >= 32;
}

// Returns the depth of each of the even blocks that `depth` is cut into, none deeper than `most`.
int64_t BlockDepth(int64_t depth, int64_t most);

// This is Evaluator::PackedView. The same `dots` must go to the two kernels.
std::optional<View> PackedView(const ir::Call& matmul, DotProducts dots);

KernelOr MakePack(const ir::Call& call, DotProducts dots);

}  // namespace tensorweir::cpu
