#include "kernels/cpu/matmul/narrow.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace tensorweir::cpu {

void QuantizePanel(const float* panel, int64_t depth, int group, char* block) {
  constexpr float kLargest = 127;
  // The inverse of a smaller magnitude would overflow.
  constexpr float kLeastMagnitude = 1e-35F;
  constexpr float kRounder = 0x1.8p23F;  // A sum with this has no fraction.
  std::array<float, kPanel> magnitudes = {};
  std::array<float, kPanel> nans = {};       // Only a finite number times zero is zero.
  std::array<float, kPanel> distances = {};  // These say how far a column is from being of int8.
  for (int64_t k = 0; k < depth; ++k) {
    for (int64_t c = 0; c < kPanel; ++c) {
      const float x = panel[k * kPanel + c];
      magnitudes[c] = std::max(magnitudes[c], std::abs(x));
      nans[c] += x * 0;
      const float nearest = (std::min(std::max(x, -kLargest - 1), kLargest) + kRounder) - kRounder;
      distances[c] += std::abs(x - nearest);
    }
  }
  auto* scales = reinterpret_cast<float*>(block);
  std::array<float, kPanel> inverses;
  for (int64_t c = 0; c < kPanel; ++c) {
    scales[c] = magnitudes[c] / kLargest + nans[c];
    inverses[c] = magnitudes[c] > kLeastMagnitude ? kLargest / magnitudes[c] : 0;
    if (distances[c] == 0) scales[c] = inverses[c] = 1;
  }
  std::array<int32_t, kPanel> sums = {};
  for (int64_t k = 0; k < depth; ++k) {
    char* to = block + (kScaleRows + k - k % group) * kPanel + k % group;
    for (int64_t c = 0; c < kPanel; ++c) {
      const auto level = static_cast<int8_t>(std::lrint(panel[k * kPanel + c] * inverses[c]));
      to[c * group] = level;
      sums[c] += level;
    }
  }
  std::ranges::copy(sums, scales + kPanel);
}

void NarrowPanel(PanelPacking from, const PanelLoops& panel, const NarrowLoops& narrow,
                 char* block) {
  from.width = kPanel;
  panel.pack(from);
  const int64_t padded = CeilDiv(from.depth, 4) * 4;
  std::fill(from.to + from.depth * kPanel, from.to + padded * kPanel, 0.0F);
  narrow.narrow_panel(from.to, padded, block);
}

void NarrowRows(const PanelGemm& gemm, const PanelLoops& panel, const NarrowLoops& narrow,
                float* staging, char* to, int64_t row_bytes) {
  // The depth falls into runs whose elements are evenly spaced, such as the rows of a patch.
  struct Run {
    int64_t first;
    int64_t length;
    int64_t stride;
  };
  std::array<Run, kMaxNarrowDepth / 2> runs;
  size_t count = 0;
  const int64_t* offsets = gemm.depth_offsets;
  for (int64_t first = 0, end = 1; first < gemm.depth; first = end++) {
    const int64_t stride = end < gemm.depth ? offsets[end] - offsets[first] : 1;
    while (end < gemm.depth && offsets[end] - offsets[end - 1] == stride) ++end;
    runs[count++] = {first, end - first, stride};
  }
  if (count == 1 && runs[0].stride == 1) {
    for (int64_t r = 0; r < gemm.rows; ++r)
      narrow.narrow_row(gemm.a + gemm.row_offsets[r] + offsets[0], gemm.depth, to + r * row_bytes);
    return;
  }
  // If the operand is stored by columns, this many rows use up a cache line.
  constexpr int64_t kStagedRows = 16;
  const int64_t width = CeilDiv(gemm.depth, 16) * 16 + 16;
  for (int64_t top = 0; top < gemm.rows; top += kStagedRows) {
    const int64_t rows = std::min(kStagedRows, gemm.rows - top);
    for (const auto& [first, length, stride] : std::span(runs).first(count)) {
      panel.gather({rows, length, gemm.a + offsets[first], gemm.row_offsets + top, stride,
                    staging + first, width});
    }
    for (int64_t r = 0; r < rows; ++r)
      narrow.narrow_row(staging + r * width, gemm.depth, to + (top + r) * row_bytes);
  }
}

}  // namespace tensorweir::cpu
