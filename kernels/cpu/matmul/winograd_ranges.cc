#include "kernels/cpu/matmul/winograd_ranges.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "kernels/cpu/matmul/range_loops.h"

namespace tensorweir::cpu {
namespace {

// Returns, for each run, the sum of survey(start, length) over its pieces. Those are short enough
// to share out among threads.
template <typename Summary>
absl::StatusOr<std::vector<Summary>> Survey(const Runs& runs, int64_t reads_per_element,
                                            const ir::KernelContext& context, const auto& survey) {
  const int64_t piece = (int64_t{1} << 16) / reads_per_element / 16 * 16;
  const int64_t pieces = CeilDiv(runs.length, piece);
  std::vector<Summary> parts(runs.count * pieces);
  const auto cost = static_cast<double>(runs.count * runs.length * reads_per_element);
  RETURN_IF_ERROR(context.ParallelFor(std::ssize(parts), cost, [&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i) {
      const int64_t start = i % pieces * piece;
      parts[i] = survey(runs.data + i / pieces * runs.stride + start,
                        std::min(piece, runs.length - start));
    }
  }));
  std::vector<Summary> sums(runs.count);
  for (int64_t i = 0; i < std::ssize(parts); ++i) sums[i / pieces] += parts[i];
  return sums;
}

// Returns whether a level is empty within three of the highest, and has more under it. That is so
// wherever the largest elements are alike and 256 times the next. Further down, chance leaves
// levels empty.
bool HasOutliers(uint32_t present) {
  present &= ~1U;
  if (present == 0) return false;
  const uint32_t from_top = present << std::countl_zero(present);
  const int unbroken = std::countl_one(from_top);
  return unbroken < 3 && (from_top << unbroken) != 0;
}

// Returns whether the mean level is four or more under the highest.
bool IsMostlyTiny(const Levels& levels) {
  const int highest = std::bit_width(levels.present) - 1;
  return levels.count > 0 && levels.sum <= (highest - 4) * levels.count;
}

// Looks at the first few elements that are not zero, since a wrong yes costs only time.
bool SeemToBeQuantized(const Runs& runs) {
  int needed = 64;
  for (int64_t i = 0; i < runs.count; ++i) {
    for (const float x : std::span(runs.data + i * runs.stride, runs.length)) {
      if (x == 0) continue;
      if (x != std::trunc(x) || std::abs(x) > UINT8_MAX) return false;
      if (--needed == 0) return true;
    }
  }
  return true;
}

}  // namespace

absl::StatusOr<bool> HaveNarrowRange(const Runs& images, const ir::KernelContext& context) {
  ASSIGN_OR_RETURN(const auto levels, Survey<Levels>(images, 1, context, FindRangeLoops().levels));
  uint32_t present = 0;
  for (const Levels& image : levels) {
    if (HasOutliers(image.present) || IsMostlyTiny(image)) return false;
    present |= image.present;
  }
  // A filter's gradient is a sum over all the images.
  return present >> Levels::kTop == 0 && !HasOutliers(present);
}

absl::StatusOr<bool> HaveEvenTaps(const Runs& first_taps, int64_t row_stride, int64_t column_stride,
                                  const ir::KernelContext& context) {
  if (SeemToBeQuantized(first_taps)) return false;
  const auto find = [&, loop = FindRangeLoops().holes](const float* run, int64_t length) {
    return loop(run, length, row_stride, column_stride);
  };
  ASSIGN_OR_RETURN(const auto by_run, Survey<Holes>(first_taps, 9, context, find));
  Holes holes;
  for (const Holes& some : by_run) holes += some;
  // A mask has a hole in each kernel.
  return !holes.has_bad_kernel && 2 * holes.count <= holes.kernels;
}

}  // namespace tensorweir::cpu
