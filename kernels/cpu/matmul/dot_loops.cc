// The narrow GEMM's loops for processors with dot products: each instruction multiplies the 2 or 4
// elements in 32 bits of both operands, and adds them to a sum.
#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "kernels/cpu/matmul/narrow.h"

// Unlike targets.h, this keeps the targets that have the instructions. The others emulate them,
// which only tests ask for. Highway counts only AMD's processors as ZEN4.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_AVX3_SPR | HWY_AVX10_2)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/matmul/dot_loops.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Words = hn::RebindToUnsigned<Floats>;
using Vector = hn::Vec<Floats>;
constexpr Floats kFloats;
constexpr Words kWords;
constexpr int64_t kLanes = hn::MaxLanes(kFloats);

constexpr int kMaxVectors = kLanes == 16 ? 4 : 2;
constexpr int kMaxRows = 6;

struct Bfloat16Dots {
  using Sums = Floats;
  static constexpr int64_t kBytes = 2;
  static constexpr int64_t kBlockHeader = 0;
  static constexpr hn::Repartition<hwy::bfloat16_t, Floats> kPairs{};

  static HWY_INLINE Vector Add(hn::Vec<Words> a, hn::Vec<Words> b, Vector sum) {
    Vector odd = hn::Zero(kFloats);
    sum = hn::ReorderWidenMulAccumulate(kFloats, hn::BitCast(kPairs, a), hn::BitCast(kPairs, b),
                                        sum, odd);
    return hn::RearrangeToOddPlusEven(sum, odd);
  }
  static HWY_INLINE Vector Scale(Vector sum, const char* /*row*/, const char* /*block*/,
                                 int64_t /*column*/) {
    return sum;
  }

  static void NarrowRow(const float* row, int64_t depth, char* to) {
    auto* out = reinterpret_cast<hwy::bfloat16_t*>(to + kRowHeader);
    int64_t k = 0;
    for (; k + 2 * kLanes <= depth; k += 2 * kLanes) {
      const Vector first = hn::LoadU(kFloats, row + k);
      hn::StoreU(hn::OrderedDemote2To(kPairs, first, hn::LoadU(kFloats, row + k + kLanes)), kPairs,
                 out + k);
    }
    // The zeros after the end complete the last pair.
    const hn::Rebind<hwy::bfloat16_t, Floats> half;
    for (; k < depth; k += kLanes)
      hn::StoreU(hn::DemoteTo(half, hn::LoadN(kFloats, row + k, depth - k)), half, out + k);
  }

  static HWY_INLINE hn::Vec<Words> RoundedBits(const float* from) {
    const hn::Rebind<hwy::bfloat16_t, Floats> half;
    const hn::Rebind<uint16_t, Floats> bits;
    return hn::PromoteTo(kWords, hn::BitCast(bits, hn::DemoteTo(half, hn::LoadU(kFloats, from))));
  }

  static void NarrowPanel(const float* panel, int64_t depth, char* block) {
    auto* out = reinterpret_cast<uint32_t*>(block);
    for (int64_t k = 0; k < depth; k += 2, panel += 2 * kPanel, out += kPanel) {
      for (int64_t c = 0; c < kPanel; c += kLanes) {
        const auto odd = hn::ShiftLeft<16>(RoundedBits(panel + kPanel + c));
        hn::StoreU(hn::Or(RoundedBits(panel + c), odd), kWords, out + c);
      }
    }
  }
};

// An element of the first operand is its row's lowest value plus a number of steps, from 0 to 255.
struct Int8Dots {
  using Sums = hn::RebindToSigned<Floats>;
  static constexpr int64_t kBytes = 1;
  static constexpr int64_t kBlockHeader = kScaleRows * kPanel;

  static HWY_INLINE hn::Vec<Sums> Add(hn::Vec<Words> a, hn::Vec<Words> b, hn::Vec<Sums> sum) {
#if HWY_TARGET <= HWY_AVX3_DL
    // Around the intrinsic, GCC copies each sum to another register and back.
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
#else
    return hn::SumOfMulQuadAccumulate(Sums(), hn::BitCast(hn::Repartition<uint8_t, Sums>(), a),
                                      hn::BitCast(hn::Repartition<int8_t, Sums>(), b), sum);
#endif
  }
  static HWY_INLINE Vector Scale(hn::Vec<Sums> sum, const char* row, const char* block,
                                 int64_t column) {
    const auto* range = reinterpret_cast<const float*>(row);
    const float* scales = reinterpret_cast<const float*>(block) + column;
    const Vector base = hn::Mul(hn::Set(kFloats, range[0]), hn::LoadU(kFloats, scales + kPanel));
    return hn::Mul(hn::MulAdd(hn::ConvertTo(kFloats, sum), hn::Set(kFloats, range[1]), base),
                   hn::LoadU(kFloats, scales));
  }

  // The first vector of nearly any row that is not quantized ends the search.
  static bool AreIntegers(const float* row, int64_t depth) {
    for (int64_t k = 0; k < depth; k += kLanes) {
      const Vector x = hn::LoadN(kFloats, row + k, depth - k);
      if (!hn::AllTrue(kFloats, hn::Eq(x, hn::Trunc(x)))) return false;
    }
    return true;
  }

  static void NarrowRow(const float* row, int64_t depth, char* to) {
    constexpr float kSteps = 255;
    constexpr float kLeastRange = 1e-35F;  // The inverse of a smaller one would overflow.
    const int64_t whole = depth - depth % kLanes;
    const Vector last = hn::LoadNOr(hn::Set(kFloats, row[0]), kFloats, row + whole, depth - whole);
    Vector lows = last;
    Vector highs = last;
    auto nans = hn::IsNaN(last);
    for (int64_t k = 0; k < whole; k += kLanes) {
      const Vector x = hn::LoadU(kFloats, row + k);
      lows = hn::Min(lows, x);
      highs = hn::Max(highs, x);
      nans = hn::Or(nans, hn::IsNaN(x));
    }
    const float low = hn::ReduceMin(kFloats, lows);
    float range = hn::ReduceMax(kFloats, highs) - low;
    // Steps of one keep integers exact.
    if (range < kSteps && AreIntegers(row, depth)) range = kSteps;
    // An infinity leaves no finite result in its row, as it does in float32.
    const bool is_finite =
        hn::AllFalse(kFloats, nans) && range <= std::numeric_limits<float>::max();
    reinterpret_cast<float*>(to)[0] = low;
    reinterpret_cast<float*>(to)[1] =
        is_finite ? range / kSteps : std::numeric_limits<float>::quiet_NaN();

    const Vector lowest = hn::Set(kFloats, low);
    const Vector inverse = hn::Set(kFloats, range > kLeastRange ? kSteps / range : 0);
    // Adding this rounds to a whole number, and leaves that in the lowest byte.
    const Vector rounder = hn::Set(kFloats, 0x1p23F);
    const hn::Rebind<uint8_t, Floats> bytes;
    for (int64_t k = 0; k < depth; k += kLanes) {
      const Vector x = k < whole ? hn::LoadU(kFloats, row + k) : last;
      const Vector steps = hn::MulAdd(hn::Sub(x, lowest), inverse, rounder);
      hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(kWords, steps)), bytes,
                 reinterpret_cast<uint8_t*>(to + kRowHeader + k));
    }
  }

  static void NarrowPanel(const float* panel, int64_t depth, char* block) {
    QuantizePanel(panel, depth, /*group=*/4, block);
  }
};

struct Tile {
  const char* rows;
  int64_t row_bytes;
  const char* block;
  int64_t left;
  int64_t steps;
  const char* prefetch;
  float* sums;  // These are dense [rows, kPanel].
};

template <typename Dots, int kRows, int kVectors>
void MultiplyTile(const Tile& given) {
  const auto [rows, row_bytes, block, left, steps, prefetch, out] = given;
  hn::Vec<typename Dots::Sums> sums[kRows][kVectors];
  HWY_UNROLL(6)
  for (int r = 0; r < kRows; ++r) {
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(typename Dots::Sums());
  }
  const uint32_t* b = reinterpret_cast<const uint32_t*>(block + Dots::kBlockHeader) + left;
  int64_t step = 0;
  do {
    __builtin_prefetch(prefetch + 64 * step, /*rw=*/0, /*locality=*/2);
    hn::Vec<Words> columns[kVectors];
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) columns[v] = hn::LoadU(kWords, b + v * kLanes);
    HWY_UNROLL(6)
    for (int r = 0; r < kRows; ++r) {
      uint32_t word;
      std::memcpy(&word, rows + r * row_bytes + kRowHeader + 4 * step, 4);
      const hn::Vec<Words> x = hn::Set(kWords, word);
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) sums[r][v] = Dots::Add(x, columns[v], sums[r][v]);
    }
    b += kPanel;
  } while (++step != steps);
  HWY_UNROLL(6)
  for (int r = 0; r < kRows; ++r) {
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      const int64_t c = left + v * kLanes;
      hn::StoreU(Dots::Scale(sums[r][v], rows + r * row_bytes, block, c), kFloats,
                 out + r * kPanel + c);
    }
  }
}

// The loops are indexed by rows - 1, and those for half as many columns follow.
template <typename Dots, int... kIndex>
constexpr std::array<void (*)(const Tile&), sizeof...(kIndex)> TileLoops(
    std::integer_sequence<int, kIndex...>) {
  return {&MultiplyTile < Dots, kIndex % kMaxRows + 1, kIndex < kMaxRows ? kMaxVectors : 2 > ...};
}

template <typename Dots>
void Multiply(const PanelGemm& p, const NarrowOperands& operands, const PanelLoops& loops) {
  static constexpr auto kLoops = TileLoops<Dots>(std::make_integer_sequence<int, 2 * kMaxRows>());
  HWY_ALIGN float sums[kMaxRows * kPanel];
  Tile tile{.row_bytes = NarrowRowBytes(p.depth, Dots::kBytes),
            .block = operands.block,
            .steps = CeilDiv(p.depth * Dots::kBytes, 4),
            .sums = sums};
  // The rows are shared out evenly, since a tile with few of them is slow.
  const int64_t tiles = CeilDiv(p.rows, kMaxRows);
  const int64_t least = p.rows / tiles;
  const int64_t longer = p.rows % tiles;
  for (int64_t i = 0, top = 0; i < tiles; ++i) {
    const int64_t rows = least + (i < longer ? 1 : 0);
    tile.rows = operands.rows + top * tile.row_bytes;
    // Each step reads four cache lines of this block, and fetches one of the next.
    tile.prefetch = operands.upcoming != nullptr && i < 4 ? operands.upcoming + i * tile.steps * 64
                                                          : operands.block;
    for (tile.left = 0; tile.left < p.columns; tile.left += kMaxVectors * kLanes)
      kLoops[(p.columns - tile.left > 2 * kLanes ? 0 : kMaxRows) + rows - 1](tile);
    loops.finish(p, top, rows, sums);
    top += rows;
  }
}

template <typename Dots>
constexpr NarrowLoops kLoopsOf = {&Dots::NarrowPanel, &Dots::NarrowRow, &Multiply<Dots>};

}  // namespace

NarrowLoops DotLoops(DType type) {
  return type == DType::kInt8 ? kLoopsOf<Int8Dots> : kLoopsOf<Bfloat16Dots>;
}

DotProducts NativeDots() {
  return {.bfloat16 = HWY_NATIVE_DOT_BF16 != 0, .int8 = HWY_TARGET <= HWY_AVX3_DL};
}

}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorweir::cpu {

HWY_EXPORT(DotLoops);
HWY_EXPORT(NativeDots);

NarrowLoops FindDotLoops(DType type) { return HWY_DYNAMIC_DISPATCH(DotLoops)(type); }

DotProducts DotProducts::Native() { return HWY_DYNAMIC_DISPATCH(NativeDots)(); }

}  // namespace tensorweir::cpu
#endif
