// The upper bounds, in seconds, of the buckets that all histograms of times have.
#pragma once

#include <array>

namespace tensorweir {

inline constexpr std::array<double, 16> kTimeBuckets = {
    1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60};

}  // namespace tensorweir
