// The narrow GEMM's loops for processors without dot products. Only the weights are narrow, and
// the arithmetic is float32's.
#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "kernels/cpu/microkernels/narrow.h"
#include "kernels/cpu/support/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/microkernels/widening_loops.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"
#include "kernels/cpu/microkernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {
namespace {

constexpr int kTileRows = 6;
// Up to this many rows, each tile widens the weights for itself, in registers.
constexpr int64_t kMaxRowsInRegisters = 3 * kTileRows;

template <typename Weight>
constexpr bool kHasScales = std::is_same_v<Weight, int8_t>;

template <typename Weight>
const Weight* WeightsOf(const char* block) {
  return reinterpret_cast<const Weight*>(block) + (kHasScales<Weight> ? kScaleRows * kPanel : 0);
}

HWY_INLINE Vector Widen(const hwy::bfloat16_t* from) {
  return hn::PromoteTo(kTag, hn::LoadU(hn::Rebind<hwy::bfloat16_t, Tag>(), from));
}

HWY_INLINE Vector Widen(const int8_t* from) {
  return hn::ConvertTo(
      kTag, hn::PromoteTo(hn::RebindToSigned<Tag>(), hn::LoadU(hn::Rebind<int8_t, Tag>(), from)));
}

template <typename Weight>
HWY_INLINE Vector Scaled(Vector x, const char* block, int64_t column) {
  if constexpr (!kHasScales<Weight>) return x;
  return hn::Mul(x, hn::LoadU(kTag, reinterpret_cast<const float*>(block) + column));
}

// Leaves the sums of kRows rows in `out`, which is dense [kRows, kPanel].
template <typename Weight, int kRows>
void MultiplyRows(const PanelGemm& p, int64_t top, const NarrowOperands& operands, float* out) {
  // Few rows take more columns at once, so that enough sums are under way.
  constexpr int kVectors = kLanes == 16 ? 4 : kRows == 1 ? 8 : kRows == 2 ? 4 : 2;
  const float* rows[kRows];
  for (int r = 0; r < kRows; ++r) rows[r] = p.a + p.row_offsets[top + r];
  const char* prefetch =
      operands.upcoming != nullptr && top == 0 ? operands.upcoming : operands.block;
  for (int64_t left = 0; left < p.columns; left += kVectors * kLanes) {
    Vector sums[kRows][kVectors];
    HWY_UNROLL(6)
    for (int r = 0; r < kRows; ++r) {
      HWY_UNROLL(8)
      for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(kTag);
    }
    const Weight* b = WeightsOf<Weight>(operands.block) + left;
    const int64_t* offset = p.depth_offsets;
    const int64_t* const end = offset + p.depth;
    do {
      // The next block is fetched as fast as this one is used.
      constexpr int64_t kStepBytes = kVectors * kLanes * sizeof(Weight);
      __builtin_prefetch(prefetch, /*rw=*/0, /*locality=*/2);
      if constexpr (kStepBytes > 64) __builtin_prefetch(prefetch + 64, /*rw=*/0, /*locality=*/2);
      prefetch += kStepBytes;
      Vector columns[kVectors];
      HWY_UNROLL(8)
      for (int v = 0; v < kVectors; ++v) columns[v] = Widen(b + v * kLanes);
      HWY_UNROLL(6)
      for (int r = 0; r < kRows; ++r) {
        const Vector x = hn::Set(kTag, rows[r][*offset]);
        HWY_UNROLL(8)
        for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::MulAdd(x, columns[v], sums[r][v]);
      }
      b += kPanel;
    } while (++offset != end);
    HWY_UNROLL(6)
    for (int r = 0; r < kRows; ++r) {
      HWY_UNROLL(8)
      for (int v = 0; v < kVectors; ++v) {
        const int64_t c = left + v * kLanes;
        hn::StoreU(Scaled<Weight>(sums[r][v], operands.block, c), kTag, out + r * kPanel + c);
      }
    }
  }
}

template <typename Weight, int... kIndex>
constexpr auto RowLoops(std::integer_sequence<int, kIndex...>) {
  return std::array{&MultiplyRows<Weight, kIndex + 1>...};
}

template <typename Weight>
void Multiply(const PanelGemm& p, const NarrowOperands& operands, const PanelLoops& loops) {
  if (p.rows <= kMaxRowsInRegisters) {
    static constexpr auto kLoops = RowLoops<Weight>(std::make_integer_sequence<int, kTileRows>());
    HWY_ALIGN float sums[kTileRows * kPanel];
    for (int64_t tiles = CeilDiv(p.rows, kTileRows), top = 0; tiles > 0; --tiles) {
      const int64_t rows = CeilDiv(p.rows - top, tiles);
      kLoops[rows - 1](p, top, operands, sums);
      loops.finish(p, top, rows, sums);
      top += rows;
    }
    return;
  }
  const char* block = operands.block;
  const Weight* weights = WeightsOf<Weight>(block);
  float* panel = operands.panel;
  for (int64_t row = 0, end = p.depth * kPanel; row < end; row += kPanel) {
    HWY_UNROLL(8)
    for (int64_t c = 0; c < kPanel; c += kLanes)
      hn::Store(Scaled<Weight>(Widen(weights + row + c), block, c), kTag, panel + row + c);
  }
  PanelGemm wide = p;
  wide.b = panel;
  wide.b_stride = kPanel;
  wide.upcoming = reinterpret_cast<const float*>(operands.upcoming);
  wide.upcoming_lines = sizeof(Weight);
  loops.multiply(wide);
}

void RoundPanel(const PanelPacking& from, const PanelLoops& loops, char* block) {
  const int64_t depth = PackWhole(from, loops);
  const hn::Rebind<hwy::bfloat16_t, Tag> half;
  auto* out = reinterpret_cast<hwy::bfloat16_t*>(block);
  for (int64_t i = 0; i < depth * kPanel; i += kLanes)
    hn::StoreU(hn::DemoteTo(half, hn::LoadU(kTag, from.to + i)), half, out + i);
}

void QuantizeDensePanel(const PanelPacking& from, const PanelLoops& loops, char* block) {
  QuantizePanel(from.to, PackWhole(from, loops), /*group=*/1, block);
}

}  // namespace

NarrowLoops WideningLoops(DType type) {
  if (type == DType::kInt8) return {&QuantizeDensePanel, nullptr, nullptr, &Multiply<int8_t>};
  return {&RoundPanel, nullptr, nullptr, &Multiply<hwy::bfloat16_t>};
}

}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorweir::cpu {

HWY_EXPORT(WideningLoops);

NarrowLoops FindWideningLoops(DType type) { return HWY_DYNAMIC_DISPATCH(WideningLoops)(type); }

}  // namespace tensorweir::cpu
#endif
