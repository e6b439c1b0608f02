// The narrow GEMM's loops for processors with dot products: each instruction multiplies the 2 or 4
// elements in 32 bits of both operands, and adds them to a sum.
#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "kernels/cpu/microkernels/narrow.h"
#include "kernels/cpu/microkernels/rotation.h"

// Unlike targets.h, this keeps the targets that have the instructions. The others emulate them,
// which only tests ask for. Highway counts only AMD's processors as ZEN4.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_AVX3_SPR | HWY_AVX10_2)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/microkernels/dot_loops.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"
#include "kernels/cpu/microkernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {
namespace {

using Words = hn::RebindToUnsigned<Tag>;
constexpr Words kWords;

// Rows are fetched this far ahead while they are paired.
constexpr int64_t kDepthAhead = 12;

struct Bfloat16Dots {
  using Sums = Tag;
  static constexpr int64_t kBytes = 2;
  static constexpr int64_t kBlockHeader = 0;
  static constexpr hn::Repartition<hwy::bfloat16_t, Tag> kPairs{};

  static HWY_INLINE Vector Add(hn::Vec<Words> a, hn::Vec<Words> b, Vector sum) {
    Vector odd = hn::Zero(kTag);
    sum = hn::ReorderWidenMulAccumulate(kTag, hn::BitCast(kPairs, a), hn::BitCast(kPairs, b), sum,
                                        odd);
    return hn::RearrangeToOddPlusEven(sum, odd);
  }
  static HWY_INLINE Vector Scale(Vector sum, const char* /*row*/, const char* /*block*/,
                                 int64_t /*column*/) {
    return sum;
  }

  // Rounds the first vector's elements and then the second's, and joins each two neighbours.
  static HWY_INLINE hn::Vec<Words> Round(Vector first, Vector second) {
    return hn::BitCast(kWords, hn::OrderedDemote2To(kPairs, first, second));
  }
  // Does that for two vectors from memory, with zeros after the first `count` elements.
  static HWY_INLINE hn::Vec<Words> Round(const float* from, int64_t count) {
    if (count >= 2 * kLanes) return Round(hn::LoadU(kTag, from), hn::LoadU(kTag, from + kLanes));
    return Round(hn::LoadN(kTag, from, count),
                 count > kLanes ? hn::LoadN(kTag, from + kLanes, count - kLanes) : hn::Zero(kTag));
  }

  static void NarrowRow(const float* row, int64_t depth, char* to) {
    for (int64_t k = 0; k < depth; k += 2 * kLanes)
      hn::StoreU(Round(row + k, depth - k), kWords, reinterpret_cast<uint32_t*>(to) + k / 2);
  }

  static void Pair(const Pairing& given) {
    const auto [depth, columns, from, offsets, to, group_stride, step_stride] = given;
    for (int64_t k = 0; k < depth; k += 2) {
      const bool has_odd = k + 1 < depth;
      const float* evens = from + offsets[k];
      const float* odds = from + offsets[has_odd ? k + 1 : k];
      const int64_t ahead = offsets[std::min(k + kDepthAhead, depth - 1)] - offsets[k];
      for (int64_t c = 0; c < columns; c += kLanes) {
        __builtin_prefetch(evens + ahead + c);
        __builtin_prefetch(odds + ahead + c);
        const auto load = [&](const float* row) HWY_ATTR {
          return c + kLanes <= columns ? hn::LoadU(kTag, row + c)
                                       : hn::LoadN(kTag, row + c, columns - c);
        };
        const Vector even = load(evens);
        const Vector odd = has_odd ? load(odds) : hn::Zero(kTag);
        hn::StoreU(Round(hn::InterleaveWholeLower(kTag, even, odd),
                         hn::InterleaveWholeUpper(kTag, even, odd)),
                   kWords, to + c / 16 * group_stride + k / 2 * step_stride + c % 16);
      }
    }
  }

  // Makes a block of columns whose elements are consecutive. Pairs are transposed as one.
  static void PairColumns(const PanelPacking& given, uint32_t* block) {
    const PanelPacking p = given;
    for (int64_t left = 0; left < p.columns; left += kLanes) {
      const float* from = p.from + p.depth_offsets[0] + left * p.column_stride;
      for (int64_t k = 0; k < p.depth; k += 2 * kLanes) {
        hn::Vec<Words> square[kLanes];
        HWY_UNROLL(16)
        for (int64_t c = 0; c < kLanes; ++c) {
          square[c] = left + c < p.columns ? Round(from + c * p.column_stride + k, p.depth - k)
                                           : hn::Zero(kWords);
        }
        TransposeSquare(kWords, square);
        HWY_UNROLL(16)
        for (int64_t s = 0; s < kLanes; ++s) {
          if (k + 2 * s < p.depth)
            hn::StoreU(square[s], kWords, block + (k / 2 + s) * kPanel + left);
        }
      }
    }
  }

  static void NarrowPanel(const PanelPacking& from, const PanelLoops& loops, char* block) {
    auto* words = reinterpret_cast<uint32_t*>(block);
    Pairing pairing{from.depth, from.columns, from.from, from.depth_offsets, words, 16, kPanel};
    if (from.column_stride == 1) return Pair(pairing);
    if (AreConsecutive(from.depth_offsets, from.depth)) return PairColumns(from, words);
    PackWhole(from, loops);
    std::array<int64_t, kMaxNarrowDepth> offsets;
    for (int64_t k = 0; k < from.depth; ++k) offsets[k] = k * kPanel;
    pairing.from = from.to;
    pairing.depth_offsets = offsets.data();
    Pair(pairing);
  }
};

// An element of the first operand is its row's lowest value plus a number of steps, from 0 to 255.
struct Int8Dots {
  using Sums = hn::RebindToSigned<Tag>;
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
    const Vector base = hn::Mul(hn::Set(kTag, range[0]), hn::LoadU(kTag, scales + kPanel));
    return hn::Mul(hn::MulAdd(hn::ConvertTo(kTag, sum), hn::Set(kTag, range[1]), base),
                   hn::LoadU(kTag, scales));
  }

  // The first vector of nearly any row that is not quantized ends the search.
  static bool AreIntegers(const float* row, int64_t depth) {
    for (int64_t k = 0; k < depth; k += kLanes) {
      const Vector x = hn::LoadN(kTag, row + k, depth - k);
      if (!hn::AllTrue(kTag, hn::Eq(x, hn::Trunc(x)))) return false;
    }
    return true;
  }

  static void NarrowRow(const float* row, int64_t depth, char* to) {
    constexpr float kSteps = 255;
    constexpr float kLeastRange = 1e-35F;  // The inverse of a smaller one would overflow.
    const int64_t whole = depth - depth % kLanes;
    const Vector last = hn::LoadNOr(hn::Set(kTag, row[0]), kTag, row + whole, depth - whole);
    Vector lows = last;
    Vector highs = last;
    auto nans = hn::IsNaN(last);
    for (int64_t k = 0; k < whole; k += kLanes) {
      const Vector x = hn::LoadU(kTag, row + k);
      lows = hn::Min(lows, x);
      highs = hn::Max(highs, x);
      nans = hn::Or(nans, hn::IsNaN(x));
    }
    const float low = hn::ReduceMin(kTag, lows);
    float range = hn::ReduceMax(kTag, highs) - low;
    // Steps of one keep integers exact.
    if (range < kSteps && AreIntegers(row, depth)) range = kSteps;
    // An infinity leaves no finite result in its row, as it does in float32.
    const bool is_finite = hn::AllFalse(kTag, nans) && range <= std::numeric_limits<float>::max();
    reinterpret_cast<float*>(to)[0] = low;
    reinterpret_cast<float*>(to)[1] =
        is_finite ? range / kSteps : std::numeric_limits<float>::quiet_NaN();

    const Vector lowest = hn::Set(kTag, low);
    const Vector inverse = hn::Set(kTag, range > kLeastRange ? kSteps / range : 0);
    // Adding this rounds to a whole number, and leaves that in the lowest byte.
    const Vector rounder = hn::Set(kTag, 0x1p23F);
    const hn::Rebind<uint8_t, Tag> bytes;
    for (int64_t k = 0; k < depth; k += kLanes) {
      const Vector x = k < whole ? hn::LoadU(kTag, row + k) : last;
      const Vector steps = hn::MulAdd(hn::Sub(x, lowest), inverse, rounder);
      hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(kWords, steps)), bytes,
                 reinterpret_cast<uint8_t*>(to + kRowHeader + k));
    }
  }

  static void NarrowPanel(const PanelPacking& from, const PanelLoops& loops, char* block) {
    QuantizePanel(from.to, PackWhole(from, loops), /*group=*/4, block);
  }

  static void RotateAndNarrowRow(const float* row, int64_t depth, char* to) {
    HWY_ALIGN float rotated[kMaxNarrowDepth];
    FindRotationLoops().rotate_row(row, depth, rotated);
    NarrowRow(rotated, depth, to);
  }

  static void RotateAndNarrowPanel(const PanelPacking& from, const PanelLoops& loops, char* block) {
    const int64_t padded = PackWhole(from, loops);
    FindRotationLoops().rotate_columns(from.to, from.depth);
    QuantizePanel(from.to, padded, /*group=*/4, block);
  }
};

template <typename Dots, int kRows, int kVectors>
void MultiplyTile(const PanelGemm& p, const NarrowOperands& operands, int64_t top, int64_t left,
                  Fetch fetch) {
  hn::Vec<typename Dots::Sums> sums[kRows][kVectors];
  const char* rows[kRows];
  HWY_UNROLL(8)
  for (int r = 0; r < kRows; ++r) {
    rows[r] = operands.rows + operands.row_offsets[top + r];
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(typename Dots::Sums());
  }
  if constexpr (std::is_same_v<Dots, Bfloat16Dots>) ResumeTile<kRows, kVectors>(p, top, left, sums);
  PrefetchTile<kRows, kVectors>(p, top, left);
  const char* block = operands.block;
  const uint32_t* b = reinterpret_cast<const uint32_t*>(block + Dots::kBlockHeader) + left;
  const int64_t* offset = operands.step_offsets;
  const int64_t* const end = offset + CeilDiv(p.depth * Dots::kBytes, 4);
  do {
    kRows == 1 ? FetchAhead<kVectors>(b, kPanel) : fetch.Step();
    hn::Vec<Words> columns[kVectors];
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) columns[v] = hn::LoadU(kWords, b + v * kLanes);
    HWY_UNROLL(8)
    for (int r = 0; r < kRows; ++r) {
      uint32_t word;
      std::memcpy(&word, rows[r] + *offset, 4);
      const hn::Vec<Words> x = hn::Set(kWords, word);
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) sums[r][v] = Dots::Add(x, columns[v], sums[r][v]);
    }
    b += kPanel;
  } while (++offset != end);
  Vector results[kRows][kVectors];
  HWY_UNROLL(8)
  for (int r = 0; r < kRows; ++r) {
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v)
      results[r][v] = Dots::Scale(sums[r][v], rows[r], block, left + v * kLanes);
  }
  StoreTile<kRows, kVectors>(p, top, left, results);
}

// The loops are indexed by (vectors - 1) * kMaxRows + rows - 1.
template <typename Dots, int... kIndex>
constexpr auto TileLoops(std::integer_sequence<int, kIndex...>) {
  return std::array{
      &MultiplyTile<Dots, std::min(kIndex % kMaxRows + 1, MaxRows(kIndex / kMaxRows + 1)),
                    kIndex / kMaxRows + 1>...};
}

template <typename Dots>
void Multiply(const PanelGemm& p, const NarrowOperands& operands, const PanelLoops& /*loops*/) {
  static constexpr auto kLoops =
      TileLoops<Dots>(std::make_integer_sequence<int, kMaxVectors * kMaxRows>());
  ForEachTile(p, 0, operands.upcoming, CeilDiv(p.depth * Dots::kBytes, 4), 4 * kPanel,
              [&](int64_t top, int64_t rows, int64_t left, int vectors, Fetch fetch) {
                kLoops[(vectors - 1) * kMaxRows + rows - 1](p, operands, top, left, fetch);
              });
}

}  // namespace

NarrowLoops DotLoops(DType type) {
  if (type == DType::kInt8)
    return {&Int8Dots::NarrowPanel, &Int8Dots::NarrowRow, nullptr, &Multiply<Int8Dots>};
  return {&Bfloat16Dots::NarrowPanel, &Bfloat16Dots::NarrowRow, &Bfloat16Dots::Pair,
          &Multiply<Bfloat16Dots>};
}

NarrowLoops RotatingLoops() {
  return {&Int8Dots::RotateAndNarrowPanel, &Int8Dots::RotateAndNarrowRow, nullptr,
          &Multiply<Int8Dots>};
}

DotProducts NativeDots() {
  return {.bfloat16 = HWY_NATIVE_DOT_BF16 != 0, .int8 = HWY_TARGET <= HWY_AVX3_DL};
}

}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorweir::cpu {

HWY_EXPORT(DotLoops);
HWY_EXPORT(RotatingLoops);
HWY_EXPORT(NativeDots);

NarrowLoops FindDotLoops(DType type) { return HWY_DYNAMIC_DISPATCH(DotLoops)(type); }

NarrowLoops FindRotatingLoops() { return HWY_DYNAMIC_DISPATCH(RotatingLoops)(); }

DotProducts DotProducts::Native() { return HWY_DYNAMIC_DISPATCH(NativeDots)(); }

}  // namespace tensorweir::cpu
#endif
