// The formats in which the CPU keeps prepacked weights, and the kernel that makes them.
//
// float32 is dense [panels, depth, PanelWidth(n)]. A narrow type is dense [blocks, panels, rows,
// kPanel], where the last two axes are one block of narrow.h. For dot products, the last axis has
// all the neighbours that lie together, and so there are fewer rows. If the weights are rotated
// (rotation.h), the neighbours have a fifth axis of their own. Zeros pad the last panel, as far as
// the loops read it. Where float32 can be compressed (compression.h), its shape has one more row
// for each panel. Those lie together at the end, and hold the headers.
#pragma once

#include <optional>

#include "kernels/cpu/microkernels/narrow.h"
#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

// Returns whether a product has the depth and the columns to gain from narrow types. That also
// keeps in float32 the small products that are no layers, such as those of positions.
inline bool IsWorthNarrowing(int64_t depth, int64_t columns) {
  return depth >= 32 && columns >= 32;
}

// Returns the depth of each of the even blocks that `depth` is cut into, none deeper than `most`.
int64_t BlockDepth(int64_t depth, int64_t most);

// This is Evaluator::PackedView.
std::optional<View> PackedView(const ir::Call& matmul, DotProducts dots);

// Returns whether a packed array of weights of this depth ends with headers.
inline bool HasHeaders(const View& packed, int64_t depth) {
  return packed.dtype == DType::kFloat32 && packed.layout.shape[1] > depth;
}

// Returns the loops that make and multiply a narrow array of that form.
NarrowLoops LoopsOfPacked(const View& packed);

KernelOr MakePack(const ir::Call& call);

// This is Evaluator::BindCompression.
std::unique_ptr<ir::Kernel> MakeCompressionFor(const ir::Call& matmul);

}  // namespace tensorweir::cpu
