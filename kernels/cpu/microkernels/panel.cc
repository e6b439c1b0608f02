#include "kernels/cpu/microkernels/panel.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/cpu/support/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/microkernels/panel.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"
#include "kernels/cpu/microkernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {
namespace {

// How far ahead operands are fetched: in rows of the first, and of the second while it is packed.
constexpr int64_t kRowsAhead = 32;
constexpr int64_t kDepthAhead = 12;

template <int kRows, int kVectors>
void MultiplyTile(const PanelGemm& p, int64_t top, int64_t left, Fetch fetch) {
  Vector sums[kRows][kVectors];
  const float* rows[kRows];
  HWY_UNROLL(8)
  for (int r = 0; r < kRows; ++r) {
    rows[r] = p.a + p.row_offsets[top + r];
    HWY_UNROLL(8)
    for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(kTag);
  }
  ResumeTile<kRows, kVectors>(p, top, left, sums);
  PrefetchTile<kRows, kVectors>(p, top, left);
  const float* b = p.b + left;
  const int64_t b_stride = p.b_stride;
  const int64_t* offset = p.depth_offsets;
  const int64_t* const end = offset + p.depth;
  do {
    // A lone row reads its weights in order, which the processor foresees.
    if constexpr (kRows > 1 && kVectors == kMaxVectors) {
      fetch.Step();
      // If the first operand is stored by columns, the processor cannot guess a later tile's rows.
      __builtin_prefetch(rows[0] + *offset + kRowsAhead, /*rw=*/0, /*locality=*/2);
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

using TileLoop = void (*)(const PanelGemm&, int64_t, int64_t, Fetch);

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
      MultiplyTile<1, kVectors>(p, 0, left, {});
  }
  ForEachTile(p, left, p.upcoming, p.depth, p.upcoming_lines * 64,
              [&](int64_t top, int64_t rows, int64_t column, int vectors, Fetch fetch) {
                kTileLoops[(vectors - 1) * kMaxRows + rows - 1](p, top, column, fetch);
              });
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

// Does the same for 16 rows. It uses up each cache line at once, since lines that are a power of
// two apart evict each other.
void TransposeLines(const float* from, int64_t stride, int64_t columns, float* to, int64_t width) {
  int64_t c = 0;
  if constexpr (kLanes == 16) {
    for (; c + kLanes <= columns; c += kLanes) {
      Vector square[kLanes];
      HWY_UNROLL(16)
      for (int64_t i = 0; i < kLanes; ++i) square[i] = hn::LoadU(kTag, from + (c + i) * stride);
      TransposeSquare(kTag, square);
      HWY_UNROLL(16)
      for (int64_t i = 0; i < kLanes; ++i) hn::StoreU(square[i], kTag, to + i * width + c);
    }
  }
  for (; c < columns; c += 8) {
    for (int64_t i = 0; i < 16; i += 4)
      Transpose(from + c * stride + i, stride, std::min<int64_t>(columns - c, 8),
                to + i * width + c, width);
  }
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
      TransposeLines(in, stride, columns, out, width);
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
