// Finds the operands that Winograd's transforms would spoil.
//
// The transforms add neighbouring elements before they multiply, and subtract the surplus later. So
// a result is rounded as its largest neighbour would be, even one that a zero should have masked,
// and an infinity becomes NaN. That costs only the last bits while the elements are of like size.
#pragma once

#include <cstdint>

#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

// The runs are dense arrays of floats, and run i starts at `data + i * stride`.
struct Runs {
  const float* data;
  int64_t count;
  int64_t stride;
  int64_t length;
};

// Each run is an image. The answer is no if an element is not finite or could overflow, if some
// stand far above the rest as the marks of missing values do, or if most of an image is tiny beside
// its largest element. Zeros do not count.
absl::StatusOr<bool> HaveNarrowRange(const Runs& images, const ir::KernelContext& context);

// Each run is the first tap of some 3 x 3 kernels, whose other taps follow at these strides. The
// answer is no if a tap is not finite or could overflow, if a few taps of a kernel dwarf the
// others, or if the filter masks a part of its window. It is no for small integers too, whose plain
// sums are exact, as a quantized convolution needs.
absl::StatusOr<bool> HaveEvenTaps(const Runs& first_taps, int64_t row_stride, int64_t column_stride,
                                  const ir::KernelContext& context);

}  // namespace tensorweir::cpu
