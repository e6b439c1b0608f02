// The GEMM's way to the panels that compression.h has rewritten.
#pragma once

#include "kernels/cpu/matmul/slices.h"
#include "kernels/cpu/microkernels/compression.h"

namespace tensorweir::cpu {

// Refers to a packed array that has headers.
class CompressedWeights {
 public:
  CompressedWeights(const float* packed, int64_t panels, int64_t depth,
                    const CompressedLoops& compressed, const PanelLoops& loops)
      : packed_(packed), panels_(panels), depth_(depth), compressed_(compressed), loops_(loops) {}

  bool IsCompressed(int64_t panel) const { return HeaderOf(panel).encoding != Encoding::kPlain; }

  // Multiplies by the block at `place`, and prefetches the one at `next`. `sums` and `expanded` are
  // scratch memory, each of the size of a float32 block.
  void Multiply(const PanelGemm& gemm, Place place, Place next, float* sums,
                float* expanded) const {
    const bool has_next = next.k < depth_;
    const CompressedBlock whole = {HeaderOf(place.panel), At({place.panel, 0}), depth_, place.k,
                                   has_next ? At(next) : nullptr};
    if (has_next && next.panel != place.panel && HeaderOf(next.panel).outliers > 0)
      __builtin_prefetch(At({next.panel, depth_}));
    if (gemm.rows <= kMaxDecodingRows) return compressed_.multiply(gemm, whole, loops_);
    // More rows have each slice expanded into the cache, and take it as if it were stored so.
    ForEachSlice(gemm, sums, [&](PanelGemm part, int64_t k) {
      CompressedBlock slice = whole;
      slice.top += k;
      if (k + part.depth < gemm.depth) slice.upcoming = At({place.panel, slice.top + part.depth});
      compressed_.expand(slice, part.depth, expanded);
      part.b = expanded;
      part.upcoming = reinterpret_cast<const float*>(slice.upcoming);
      part.upcoming_lines = CeilDiv(slice.header.row_bytes(), kCacheLine);
      loops_.multiply(part);
    });
  }

 private:
  const PanelHeader& HeaderOf(int64_t panel) const {
    return HeadersOf(packed_, panels_, depth_)[panel];
  }

  const char* At(Place place) const {
    return reinterpret_cast<const char*>(packed_ + place.panel * depth_ * kPanel) +
           place.k * HeaderOf(place.panel).row_bytes();
  }

  const float* const packed_;
  const int64_t panels_;
  const int64_t depth_;
  const CompressedLoops& compressed_;
  const PanelLoops& loops_;
};

}  // namespace tensorweir::cpu
