// The randomized Hadamard transform, which rotates both operands of an int8 GEMM along the depth.
//
// A rotation leaves the product as it is, but spreads an outlier over up to 128 neighbours. The
// steps of int8 follow the largest element, so they become finer. The depth falls into groups of
// 128 and then at most one each of 64, 32 and 16, and what is left over is not rotated.
#pragma once

#include <cstdint>

namespace tensorweir::cpu {

struct RotationLoops {
  void (*rotate_row)(const float* from, int64_t depth, float* to);
  // Rotates each column of a dense [depth, kPanel] in place.
  void (*rotate_columns)(float* panel, int64_t depth);
};
RotationLoops FindRotationLoops();

}  // namespace tensorweir::cpu
