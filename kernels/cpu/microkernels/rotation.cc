#include "kernels/cpu/microkernels/rotation.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/cpu/microkernels/panel.h"
#include "kernels/cpu/support/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/microkernels/rotation.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
constexpr hn::ScalableTag<int32_t> kInts;
using Vector = hn::Vec<decltype(kFloats)>;
constexpr int64_t kLanes = hn::MaxLanes(kFloats);
constexpr int64_t kMinGroup = 16;
constexpr int64_t kMaxGroup = 128;

// Without random signs, a row's mean would gather in one element, and be an outlier itself.
constexpr std::array<float, kMaxGroup> kSigns = [] {
  std::array<float, kMaxGroup> signs{};
  uint64_t state = 1;
  for (float& sign : signs) {
    state = state * 6364136223846793005U + 1442695040888963407U;  // This is Knuth's generator.
    sign = state >> 63 == 0 ? 1 : -1;
  }
  return signs;
}();

// Calls rotate(size, first) for each group, and returns where the last one ends.
template <int64_t kSize = kMaxGroup>
HWY_INLINE int64_t ForEachGroup(int64_t first, int64_t depth, const auto& rotate) {
  for (; first + kSize <= depth; first += kSize)
    rotate(std::integral_constant<int64_t, kSize>(), first);
  if constexpr (kSize > kMinGroup) return ForEachGroup<kSize / 2>(first, depth, rotate);
  return first;
}

// Replaces each two elements that lie `distance` lanes apart with their sum and difference.
HWY_INLINE Vector ButterflyOfLanes(Vector x, int32_t distance) {
  const auto lanes = hn::Iota(kInts, 0);
  const auto bit = hn::Set(kInts, distance);
  const Vector signs = hn::IfThenElse(hn::RebindMask(kFloats, hn::TestBit(lanes, bit)),
                                      hn::Set(kFloats, -1), hn::Set(kFloats, 1));
  return hn::MulAdd(x, signs,
                    hn::TableLookupLanes(x, hn::IndicesFromVec(kFloats, hn::Xor(lanes, bit))));
}

template <int64_t kCount>
HWY_INLINE void ButterfliesOfVectors(Vector (&x)[kCount]) {
  HWY_UNROLL(8)
  for (int64_t distance = 1; distance < kCount; distance *= 2) {
    HWY_UNROLL(8)
    for (int64_t pair = 0; pair < kCount / 2; ++pair) {
      const int64_t i = 2 * pair - pair % distance;
      const Vector sum = hn::Add(x[i], x[i + distance]);
      x[i + distance] = hn::Sub(x[i], x[i + distance]);
      x[i] = sum;
    }
  }
}

void RotateRow(const float* from, int64_t depth, float* to) {
  const int64_t end = ForEachGroup(0, depth, [&](auto size, int64_t first) HWY_ATTR {
    constexpr int64_t kCount = decltype(size)::value / kLanes;
    const Vector norm = hn::Set(kFloats, 1 / std::sqrt(static_cast<float>(size)));
    Vector x[kCount];
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kCount; ++i) {
      x[i] = hn::Mul(hn::LoadU(kFloats, from + first + i * kLanes),
                     hn::Mul(hn::LoadU(kFloats, &kSigns[i * kLanes]), norm));
      HWY_UNROLL(4)
      for (int32_t distance = 1; distance < kLanes; distance *= 2)
        x[i] = ButterflyOfLanes(x[i], distance);
    }
    ButterfliesOfVectors(x);
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kCount; ++i) hn::StoreU(x[i], kFloats, to + first + i * kLanes);
  });
  std::copy(from + end, from + depth, to + end);
}

void RotateColumns(float* panel, int64_t depth) {
  ForEachGroup(0, depth, [&](auto size, int64_t first) HWY_ATTR {
    const float norm = 1 / std::sqrt(static_cast<float>(size));
    for (int64_t left = 0; left < kPanel; left += kLanes) {
      float* top = panel + first * kPanel + left;
      Vector x[decltype(size)::value];
      for (int64_t k = 0; k < size; ++k)
        x[k] = hn::Mul(hn::LoadU(kFloats, top + k * kPanel), hn::Set(kFloats, kSigns[k] * norm));
      ButterfliesOfVectors(x);
      for (int64_t k = 0; k < size; ++k) hn::StoreU(x[k], kFloats, top + k * kPanel);
    }
  });
}

}  // namespace

RotationLoops LoopsThatRotate() { return {&RotateRow, &RotateColumns}; }

}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorweir::cpu {

HWY_EXPORT(LoopsThatRotate);

RotationLoops FindRotationLoops() { return HWY_DYNAMIC_DISPATCH(LoopsThatRotate)(); }

}  // namespace tensorweir::cpu
#endif
