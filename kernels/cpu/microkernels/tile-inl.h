// What the GEMM's microkernels share. Each sums a tile of the result in registers, and stores it.

// This is included once for each instruction set.
#if defined(TENSORWEIR_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORWEIR_TILE_INL_H_
#undef TENSORWEIR_TILE_INL_H_
#else
#define TENSORWEIR_TILE_INL_H_
#endif

#include <algorithm>
#include <type_traits>

#include "hwy/highway.h"
#include "kernels/cpu/microkernels/panel.h"

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
inline constexpr Tag kTag;
inline constexpr int64_t kLanes = hn::MaxLanes(kTag);

// A tile's sums stay in registers, of which AVX-512 has 32 and the others 16.
inline constexpr int kMaxVectors = kLanes == 16 ? 4 : 2;
// A tile with few columns takes more rows, so that enough sums are under way.
inline constexpr int kMaxRows = 8;
constexpr int MaxRows(int vectors) { return 2 * vectors <= kMaxVectors ? kMaxRows : 6; }

// Transposes a square of 32-bit elements.
template <class D>
HWY_INLINE void TransposeSquare(D d, hn::Vec<D> (&rows)[kLanes]) {
  HWY_UNROLL(4)
  for (int64_t done = 1; done < kLanes; done *= 2) {
    hn::Vec<D> mixed[kLanes];
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kLanes / 2; ++i) {
      mixed[2 * i] = hn::InterleaveWholeLower(d, rows[i], rows[i + kLanes / 2]);
      mixed[2 * i + 1] = hn::InterleaveWholeUpper(d, rows[i], rows[i + kLanes / 2]);
    }
    HWY_UNROLL(16)
    for (int64_t i = 0; i < kLanes; ++i) rows[i] = mixed[i];
  }
}

// Returns whether each of these offsets is one more than the last.
HWY_INLINE bool AreConsecutive(const int64_t* offsets, int64_t count) {
  int64_t differences = 0;
  for (int64_t k = 1; k < count; ++k) differences |= offsets[k] - offsets[0] - k;
  return differences == 0;
}

// A Fetch is a tile's part in prefetching the upcoming block of the second operand.
struct Fetch {
  // This goes with each step along the depth.
  HWY_INLINE void Step() {
    __builtin_prefetch(next, /*rw=*/0, /*locality=*/2);
    __builtin_prefetch(next + 64, /*rw=*/0, /*locality=*/2);
    next += stride;
  }

  const char* next;
  int64_t stride;
};

// One row waits for memory, and is fastest if it prefetches its own stream. `b` is this step's part
// of the second operand, in words of 32 bits.
template <int kVectors>
HWY_INLINE void FetchAhead(const auto* b, int64_t stride) {
  constexpr int64_t kStepsAhead = 6;
  HWY_UNROLL(4)
  for (int64_t c = 0; c < kVectors * kLanes; c += 16)
    __builtin_prefetch(b + kStepsAhead * stride + c);
}

// Calls multiply(top, rows, left, vectors, fetch) for each tile from column `left` on. The upcoming
// block, which may be null, has `step_bytes` for each of the `steps`.
HWY_INLINE void ForEachTile(const PanelGemm& p, int64_t left, const void* upcoming, int64_t steps,
                            int64_t step_bytes, const auto& multiply) {
  // The fetching is spread out, so that memory keeps up with it. One row has no time for it.
  constexpr int64_t kMaxFetchingTiles = 8;
  const int64_t all = CeilDiv(p.rows, MaxRows(kMaxVectors)) * (kPanel / kMaxVectors / kLanes);
  const int64_t stride =
      std::min<int64_t>(CeilDiv(step_bytes, std::min(all, kMaxFetchingTiles)), 128);
  const int64_t fetched = upcoming == nullptr || p.rows == 1 ? 0 : steps * step_bytes;
  for (int64_t done = 0; left < p.columns; left += kMaxVectors * kLanes) {
    const int vectors =
        static_cast<int>(std::min<int64_t>(CeilDiv(p.columns - left, kLanes), kMaxVectors));
    // The rows are shared out evenly, since a tile with few of them is slow.
    const int64_t tiles = CeilDiv(p.rows, MaxRows(vectors));
    const int64_t least = p.rows / tiles;
    const int64_t longer = p.rows % tiles;
    for (int64_t tile = 0, top = 0; tile < tiles; ++tile, done += steps * stride) {
      const int64_t rows = least + (tile < longer ? 1 : 0);
      multiply(top, rows, left, vectors,
               done < fetched ? Fetch{static_cast<const char*>(upcoming) + done, stride}
                              : Fetch{reinterpret_cast<const char*>(p.out), 0});
      top += rows;
    }
  }
}

// Replaces the sums with the product's first ones, if it has any.
template <int kRows, int kVectors>
HWY_INLINE void ResumeTile(const PanelGemm& p, int64_t top, int64_t left,
                           Vector (&sums)[kRows][kVectors]) {
  if (p.first_sums == nullptr) return;
  HWY_UNROLL(8)
  for (int r = 0; r < kRows; ++r) {
    HWY_UNROLL(8)
    for (int v = 0; v < kVectors; ++v)
      sums[r][v] = hn::LoadU(kTag, p.first_sums + (top + r) * kPanel + left + v * kLanes);
  }
}

// Fetches the residual that StoreTile will add, while the sums are computed.
template <int kRows, int kVectors>
HWY_INLINE void PrefetchTile(const PanelGemm& p, int64_t top, int64_t left) {
  const float* from = p.addend != nullptr ? p.addend : p.partial;
  if (from == nullptr) return;
  HWY_UNROLL(8)
  for (int r = 0; r < kRows; ++r) {
    HWY_UNROLL(4)
    for (int64_t c = 0; c < kVectors * kLanes; c += 16)
      __builtin_prefetch(from + (top + r) * p.out_stride + left + c);
  }
}

// Adds the earlier blocks' sums, applies the epilogue, and stores the results.
template <int kRows, int kVectors>
HWY_INLINE void StoreTile(const PanelGemm& p, int64_t top, int64_t left,
                          Vector (&sums)[kRows][kVectors]) {
  const int64_t stride = p.out_stride;
  const auto last =
      static_cast<size_t>(std::min(p.columns - left - (kVectors - 1) * kLanes, kLanes));
  const auto each = [&](const auto& use) HWY_ATTR __attribute__((always_inline)) {
    HWY_UNROLL(8)
    for (int r = 0; r < kRows; ++r) {
      HWY_UNROLL(8)
      for (int v = 0; v < kVectors; ++v)
        use(sums[r][v], r, v * kLanes, v + 1 < kVectors || last == kLanes);
    }
  };
  const auto combine = [&](auto multiplies, const float* from,
                           int64_t from_stride) HWY_ATTR __attribute__((always_inline)) {
    each([&](Vector& sum, int r, int64_t c, bool whole) HWY_ATTR __attribute__((always_inline)) {
      const float* at = from + r * from_stride + c;
      const Vector other = whole ? hn::LoadU(kTag, at) : hn::LoadN(kTag, at, last);
      sum = multiplies ? hn::Mul(sum, other) : hn::Add(sum, other);
    });
  };
  constexpr std::false_type kAdd;
  constexpr std::true_type kMultiply;
  if (p.partial != nullptr) combine(kAdd, p.partial + top * stride + left, stride);
  for (int64_t i = 0; i < p.bias.count; i += 2) {
    combine(kAdd, p.bias.Row(i) + left, 0);
    if (i + 1 < p.bias.count) combine(kMultiply, p.bias.Row(i + 1) + left, 0);
  }
  if (p.addend != nullptr) combine(kAdd, p.addend + top * stride + left, stride);
  if (p.clamp != nullptr) {
    const Vector low = hn::Set(kTag, p.clamp->low);
    const Vector high = hn::Set(kTag, p.clamp->high);
    // x86 returns the second argument if either is NaN.
    each([&](Vector& sum, int, int64_t, bool) HWY_ATTR
         __attribute__((always_inline)) { sum = hn::Min(high, hn::Max(low, sum)); });
  }
  float* out = p.out + top * stride + left;
  each([&](Vector& sum, int r, int64_t c, bool whole) HWY_ATTR __attribute__((always_inline)) {
    whole ? hn::StoreU(sum, kTag, out + r * stride + c)
          : hn::StoreN(sum, kTag, out + r * stride + c, last);
  });
}

}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
