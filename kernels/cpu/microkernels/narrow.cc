#include "kernels/cpu/microkernels/narrow.h"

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

int64_t PackWhole(PanelPacking from, const PanelLoops& loops) {
  from.width = kPanel;
  loops.pack(from);
  const int64_t padded = CeilDiv(from.depth, 4) * 4;
  std::fill(from.to + from.depth * kPanel, from.to + padded * kPanel, 0.0F);
  return padded;
}

}  // namespace tensorweir::cpu
