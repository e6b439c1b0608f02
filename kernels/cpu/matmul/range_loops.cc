#include "kernels/cpu/matmul/range_loops.h"

#include <array>
#include <bit>

#include "kernels/cpu/support/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/matmul/range_loops.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
constexpr hn::ScalableTag<int32_t> kInts;
constexpr hn::ScalableTag<uint32_t> kBits;
constexpr int64_t kLanes = hn::MaxLanes(kFloats);

constexpr uint32_t kLevelsBelowFirst = 12;
constexpr float kHole = 0x1p-10F;
constexpr float kHugeTap = 0x1p45F;
// In random kernels, about one tap in 700 is a hole, and one kernel in 10^9 has this many.
constexpr int kManyHoles = 4;

// Calls visit(load) for each vector of a run. load(from) gives zeros past the run's end.
HWY_INLINE void ForEachVector(int64_t length, const auto& visit) {
  int64_t i = 0;
  for (; i + kLanes <= length; i += kLanes)
    visit([i](const float* from) HWY_ATTR { return hn::LoadU(kFloats, from + i); });
  if (i < length)
    visit([=](const float* from) HWY_ATTR { return hn::LoadN(kFloats, from + i, length - i); });
}

HWY_FLATTEN Levels FindLevels(const float* run, int64_t length) {
  const auto one = hn::Set(kBits, 1);
  auto present = hn::Zero(kBits);
  auto sum = hn::Zero(kBits);
  auto count = hn::Zero(kBits);
  ForEachVector(length, [&](auto load) HWY_ATTR {
    // These are the exponent's top six bits.
    const auto coarse = hn::ShiftRight<25>(hn::BitCast(kBits, hn::Abs(load(run))));
    const auto floor = hn::Set(kBits, kLevelsBelowFirst);
    const auto level = hn::Min(hn::Max(coarse, floor) - floor, hn::Set(kBits, Levels::kTop));
    present = hn::Or(present, hn::Shl(one, level));
    sum += level;
    count += hn::Min(level, one);
  });
  Levels levels{.sum = hn::ReduceSum(kBits, sum), .count = hn::ReduceSum(kBits, count)};
  std::array<uint32_t, kLanes> lanes;
  hn::StoreU(present, kBits, lanes.data());
  for (uint32_t lane : lanes) levels.present |= lane;
  return levels;
}

HWY_FLATTEN Holes FindHoles(const float* run, int64_t length, int64_t row_stride,
                            int64_t column_stride) {
  // Magnitudes are compared by their bits, which puts NaN above all.
  const auto bits = [](auto floats) HWY_ATTR { return hn::BitCast(kInts, floats); };
  const auto one = hn::Set(kInts, 1);
  auto largest = hn::Zero(kInts);
  auto most_holes = hn::Zero(kInts);
  auto count = hn::Zero(kInts);
  auto kernels = hn::Zero(kInts);
  ForEachVector(length, [&](auto load) HWY_ATTR {
    std::array<hn::Vec<decltype(kInts)>, 9> taps;
    auto top = hn::Zero(kInts);
    HWY_UNROLL(9)
    for (int i = 0; i < 9; ++i) {
      taps[i] = bits(hn::Abs(load(run + i / 3 * row_stride + i % 3 * column_stride)));
      top = hn::Max(top, taps[i]);
    }
    const auto limit = bits(hn::BitCast(kFloats, top) * hn::Set(kFloats, kHole));
    auto holes = hn::Zero(kInts);
    HWY_UNROLL(9)
    for (int i = 0; i < 9; ++i) holes = hn::MaskedAddOr(holes, hn::Lt(taps[i], limit), holes, one);
    largest = hn::Max(largest, top);
    most_holes = hn::Max(most_holes, holes);
    count += holes;
    kernels += hn::Min(limit, one);
  });
  return {.has_bad_kernel = hn::ReduceMax(kInts, most_holes) >= kManyHoles ||
                            hn::ReduceMax(kInts, largest) >= std::bit_cast<int32_t>(kHugeTap),
          .count = hn::ReduceSum(kInts, count),
          .kernels = hn::ReduceSum(kInts, kernels)};
}

}  // namespace

RangeLoops LoopsOverRanges() { return {&FindLevels, &FindHoles}; }

}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorweir::cpu {

HWY_EXPORT(LoopsOverRanges);

RangeLoops FindRangeLoops() { return HWY_DYNAMIC_DISPATCH(LoopsOverRanges)(); }

}  // namespace tensorweir::cpu
#endif
