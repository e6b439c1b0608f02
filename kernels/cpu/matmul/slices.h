// How the GEMM takes a prepacked second operand: block by block, and a block in slices.
#pragma once

#include <algorithm>

#include "kernels/cpu/matmul/packing.h"
#include "kernels/cpu/microkernels/panel.h"

namespace tensorweir::cpu {

// A Place is where a block of the second operand starts. After the last, `k` is the whole depth.
struct Place {
  int64_t panel;
  int64_t k;
};

// Few rows wait for memory, unless each short slice of a prepacked block is fetched while the last
// one is used. This calls multiply(part, k) for the slice that starts at each depth k. The slices
// continue one sum, so a row's result does not depend on the number of rows. `sums` is scratch
// memory of the size of a float32 block.
void ForEachSlice(const PanelGemm& whole, float* sums, const auto& multiply) {
  constexpr int64_t kSliceDepth = 128;  // This much of a panel fits the L1 cache.
  constexpr int64_t kMaxSlicedRows = 32;
  if (whole.rows == 1 || whole.rows > kMaxSlicedRows) return multiply(whole, 0);
  const int64_t slice = BlockDepth(whole.depth, kSliceDepth);
  for (int64_t k = 0; k < whole.depth; k += slice) {
    PanelGemm part = whole;
    part.depth = std::min(slice, whole.depth - k);
    part.depth_offsets += k;
    part.first_sums = k > 0 ? sums : nullptr;
    if (k + slice < whole.depth) {
      part.out = sums;
      part.out_stride = kPanel;
      part.partial = part.addend = nullptr;
      part.bias = {};
      part.clamp = nullptr;
    }
    multiply(part, k);
  }
}

}  // namespace tensorweir::cpu
