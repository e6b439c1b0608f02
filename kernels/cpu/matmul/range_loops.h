// Loops that summarize how widely the magnitudes of some floats range.
#pragma once

#include <cstdint>

namespace tensorweir::cpu {

// A magnitude's level rises by one with each factor of 16. Level 0 has zero and all below 2^-75,
// and the top level has all from 2^45 on, with infinity and NaN.
struct Levels {
  static constexpr uint32_t kTop = 31;

  void operator+=(const Levels& other) {
    present |= other.present;
    sum += other.sum;
    count += other.count;
  }

  uint32_t present = 0;  // It has a bit for each level that occurs.
  int64_t sum = 0;
  int64_t count = 0;  // This counts the elements above level 0.
};

// A hole is a tap that is over a thousand times smaller than the largest of its 3 x 3 kernel.
struct Holes {
  void operator+=(const Holes& other) {
    has_bad_kernel |= other.has_bad_kernel;
    count += other.count;
    kernels += other.kernels;
  }

  bool has_bad_kernel = false;  // A kernel is bad if it has many holes, or a tap of the top level.
  int64_t count = 0;
  int64_t kernels = 0;  // This counts those that are not all zeros.
};

// The loops count in 32 bits, so a run may have up to 2^24 elements.
struct RangeLoops {
  Levels (*levels)(const float* run, int64_t length);
  // The run has the first tap of each kernel, and the other taps follow at these strides.
  Holes (*holes)(const float* run, int64_t length, int64_t row_stride, int64_t column_stride);
};
RangeLoops FindRangeLoops();

}  // namespace tensorweir::cpu
