#include "kernels/cpu/matmul/panel.h"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "kernels/cpu/support/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/matmul/panel.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr int64_t kLanes = hn::MaxLanes(kTag);

// A tile's sums stay in registers, of which AVX-512 has 32 and the others 16.
constexpr int kMaxVectors = kLanes == 16 ? 4 : 2;
constexpr int kMaxRows = 8;
constexpr int MaxRows(int vectors) { return 2 * vectors <= kMaxVectors ? kMaxRows : 6; }

// How far ahead operands are fetched: in rows of the first, and of the second while it is packed.
constexpr int64_t kRowsAhead = 32;
constexpr int64_t kDepthAhead = 12;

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

template <int kRows, int kVectors>
void MultiplyTile(const PanelGemm& p, int64_t top, int64_t left, const float* prefetch) {
  Vector sums[kRows][kVectors];
  const float* rows[kRows];
  HWY_UNROLL(8)
  for (int r = 0; r < kRows; ++r) {
    rows[r] = p.a + p.row_offsets[top + r];
    HWY_UNROLL(8)
    for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(kTag);
  }
  const float* b = p.b + left;
  const int64_t b_stride = p.b_stride;
  const int64_t* offset = p.depth_offsets;
  const int64_t* const end = offset + p.depth;
  do {
    if constexpr (kVectors == kMaxVectors) {
      __builtin_prefetch(prefetch, /*rw=*/0, /*locality=*/2);
      // If the first operand is stored by columns, the processor cannot guess a later tile's rows.
      __builtin_prefetch(rows[0] + *offset + kRowsAhead, /*rw=*/0, /*locality=*/2);
      prefetch += 16;
    }
    Vector columns[kVectors];
    HWY_UNROLL(8)
    for (int v = 0; v < kVectors; ++v) columns[v] = hn::LoadU(kTag, b + v * kLanes);
    HWY_UNROLL(8)
    for (int r = 0; r < kRows; ++r) {
      const Vector x = hn::Set(kTag, rows[r][*offset]);
      HWY_UNROLL(8)
      for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::MulAdd(x, columns[v], sums[r][v]);
    }
    b += b_stride;
  } while (++offset != end);
  StoreTile<kRows, kVectors>(p, top, left, sums);
}

using TileLoop = void (*)(const PanelGemm&, int64_t, int64_t, const float*);

// The loops are indexed by (vectors - 1) * kMaxRows + rows - 1.
template <int... kIndex>
constexpr std::array<TileLoop, sizeof...(kIndex)> TileLoops(std::integer_sequence<int, kIndex...>) {
  return {&MultiplyTile<std::min(kIndex % kMaxRows + 1, MaxRows(kIndex / kMaxRows + 1)),
                        kIndex / kMaxRows + 1>...};
}
constexpr auto kTileLoops = TileLoops(std::make_integer_sequence<int, kMaxVectors * kMaxRows>());

void Multiply(const PanelGemm& p) {
  int64_t left = 0;
  // One row waits for memory, which is fastest if it is read in order. Narrow tiles would skip.
  if constexpr (constexpr int kVectors = 8; kMaxVectors * kLanes < kPanel) {
    for (; p.rows == 1 && left + kVectors * kLanes <= p.columns; left += kVectors * kLanes)
      MultiplyTile<1, kVectors>(p, 0, left, nullptr);
  }
  // The first tiles each fetch one cache line of the upcoming panel at each step.
  const int64_t fetching_tiles = p.upcoming == nullptr ? 0 : p.upcoming_lines;
  for (int64_t done = 0; left < p.columns; left += kMaxVectors * kLanes) {
    const int vectors =
        static_cast<int>(std::min<int64_t>(CeilDiv(p.columns - left, kLanes), kMaxVectors));
    // The rows are shared out evenly, since a tile with few of them is slow.
    const int64_t tiles = CeilDiv(p.rows, MaxRows(vectors));
    const int64_t least = p.rows / tiles;
    const int64_t longer = p.rows % tiles;
    for (int64_t tile = 0, top = 0; tile < tiles; ++tile, ++done) {
      const int64_t rows = least + (tile < longer ? 1 : 0);
      const float* prefetch = done < fetching_tiles ? p.upcoming + done * p.depth * 16 : p.b;
      kTileLoops[(vectors - 1) * kMaxRows + rows - 1](p, top, left, prefetch);
      top += rows;
    }
  }
}

// Finishes the columns from `left` on in steps of kVectors, and leaves the rest to narrower steps.
template <int kVectors>
void FinishColumns(const PanelGemm& given, int64_t top, int64_t rows, const float* sums,
                   int64_t left) {
  const PanelGemm p = given;  // The compiler knows that no store changes a copy.
  for (; p.columns - left > (kVectors - 1) * kLanes; left += kVectors * kLanes) {
    for (int64_t r = 0; r < rows; ++r) {
      Vector row[1][kVectors];
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v)
        row[0][v] = hn::LoadU(kTag, sums + r * kPanel + left + v * kLanes);
      StoreTile<1, kVectors>(p, top + r, left, row);
    }
  }
  if constexpr (kVectors > 1) {
    if (left < p.columns) FinishColumns<kVectors / 2>(p, top, rows, sums, left);
  }
}

void Finish(const PanelGemm& p, int64_t top, int64_t rows, const float* sums) {
  FinishColumns<4>(p, top, rows, sums, 0);
}

// Four rows of the panel, from columns in which their elements are consecutive.
void Transpose(const float* from, int64_t stride, int64_t columns, float* to, int64_t width) {
  const hn::FixedTag<float, 4> d;
  int64_t c = 0;
  for (; c + 4 <= columns; c += 4, from += 4 * stride) {
    const auto c0 = hn::LoadU(d, from);
    const auto c1 = hn::LoadU(d, from + stride);
    const auto c2 = hn::LoadU(d, from + 2 * stride);
    const auto c3 = hn::LoadU(d, from + 3 * stride);
    const auto low02 = hn::InterleaveLower(d, c0, c2);
    const auto low13 = hn::InterleaveLower(d, c1, c3);
    const auto high02 = hn::InterleaveUpper(d, c0, c2);
    const auto high13 = hn::InterleaveUpper(d, c1, c3);
    hn::StoreU(hn::InterleaveLower(d, low02, low13), d, to + c);
    hn::StoreU(hn::InterleaveUpper(d, low02, low13), d, to + width + c);
    hn::StoreU(hn::InterleaveLower(d, high02, high13), d, to + 2 * width + c);
    hn::StoreU(hn::InterleaveUpper(d, high02, high13), d, to + 3 * width + c);
  }
  for (; c < columns; ++c, from += stride) {
    for (int k = 0; k < 4; ++k) to[k * width + c] = from[k];
  }
}

// Returns whether the elements of a column are consecutive in these `count` rows.
bool AreConsecutive(const int64_t* offsets, int count) {
  for (int k = 1; k < count; ++k) {
    if (offsets[k] != offsets[0] + k) return false;
  }
  return true;
}

void Gather(const PanelPacking& given) {
  const auto [depth, columns, from, offsets, stride, to, width] = given;
  for (int64_t k = 0; k < depth;) {
    const float* in = from + offsets[k];
    float* out = to + k * width;
    if (stride == 1) {
      for (int64_t c = 0; c < columns && k + kDepthAhead < depth; c += 16)
        __builtin_prefetch(from + offsets[k + kDepthAhead] + c);
      int64_t c = 0;
      for (; c + kLanes <= columns; c += kLanes) hn::StoreU(hn::LoadU(kTag, in + c), kTag, out + c);
      if (c < columns) hn::StoreU(hn::LoadN(kTag, in + c, columns - c), kTag, out + c);
      ++k;
    } else if (k + 16 <= depth && AreConsecutive(offsets + k, 16)) {
      // Uses up each cache line at once, since lines that are a power of two apart evict each
      // other.
      for (int64_t c = 0; c < columns; c += 8) {
        for (int64_t i = 0; i < 16; i += 4)
          Transpose(in + c * stride + i, stride, std::min<int64_t>(columns - c, 8),
                    out + i * width + c, width);
      }
      k += 16;
    } else if (k + 4 <= depth && AreConsecutive(offsets + k, 4)) {
      Transpose(in, stride, columns, out, width);
      k += 4;
    } else {
      for (int64_t c = 0; c < columns; ++c) out[c] = in[c * stride];
      ++k;
    }
  }
}

void Pack(const PanelPacking& p) {
  if (p.columns < p.width) std::fill_n(p.to, p.depth * p.width, 0.0F);
  Gather(p);
}

}  // namespace

PanelLoops LoopsOverPanels() { return {&Multiply, &Finish, &Pack, &Gather}; }

}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorweir::cpu {

HWY_EXPORT(LoopsOverPanels);

PanelLoops FindPanelLoops() { return HWY_DYNAMIC_DISPATCH(LoopsOverPanels)(); }

}  // namespace tensorweir::cpu
#endif
