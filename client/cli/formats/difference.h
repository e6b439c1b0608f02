// How far a tensor is from a reference.
#pragma once

#include "client/cli/formats/elements.h"

namespace tensorweir::cli {

struct Difference {
  double relative = 0;  // This is the L2 norm of the differences, over that of the reference.
  double largest = 0;
};

// Both are infinite if the shapes or two strings differ, or if only one of two elements is NaN.
absl::StatusOr<Difference> DifferenceOf(const Tensor& tensor, const Tensor& reference);

}  // namespace tensorweir::cli
