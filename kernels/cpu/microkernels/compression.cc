#include "kernels/cpu/microkernels/compression.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <span>
#include <type_traits>
#include <utility>

#include "kernels/cpu/support/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/microkernels/compression.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"
#include "kernels/cpu/microkernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {
namespace {

constexpr hn::RebindToUnsigned<Tag> kWords;
using Words = hn::Vec<decltype(kWords)>;

constexpr int kMantissaBits = 23;
constexpr uint32_t kSign = 1U << 31;
// A weight with a short exponent is a float whose exponent has zeros in these bits. Seven vectors
// of such weights carry an eighth in them.
constexpr uint32_t kSpare = 0xFU << 27;
constexpr int kCarriers = 7;
constexpr int64_t kGroup = (kCarriers + 1) * kLanes;
constexpr uint32_t kShortExponents = 15;
// A greater shift of the exponents would make a scale that is no float.
constexpr uint32_t kMaxShift = 127;
// With more outliers than one in this many weights, putting them back would take the gain.
constexpr int64_t kWeightsPerOutlier = 128;

struct Outlier {
  int32_t index;
  uint32_t bits;
};

// The loops go two rows at a time, which is a whole number of groups and of cache lines.
constexpr int64_t kRowVectors = kPanel / kLanes;
constexpr int64_t kPairVectors = 2 * kRowVectors;

// A decoder gives each vector of the pair of rows at `from` to use(index, vector), in order.
template <typename Half>
struct HalfDecoder {
  static constexpr int64_t kPairBytes = 2 * kPanel * sizeof(Half);

  explicit HalfDecoder(const CompressedBlock& /*block*/) {}

  HWY_INLINE void Decode(const char* from, const auto& use) {
    constexpr hn::Rebind<Half, Tag> kHalves;
    HWY_UNROLL(32)
    for (int64_t v = 0; v < kPairVectors; ++v)
      use(v,
          hn::PromoteTo(kTag, hn::Load(kHalves, reinterpret_cast<const Half*>(from) + v * kLanes)));
  }
};

class ShortExponentDecoder {
 public:
  static constexpr int64_t kPairBytes = kCarriers * kPanel;

  explicit ShortExponentDecoder(const CompressedBlock& block)
      : scale_(block.header.scale), first_(block.top * kPanel) {
    const auto* list =
        reinterpret_cast<const Outlier*>(block.panel + block.panel_depth / 2 * kPairBytes);
    end_ = list + block.header.outliers;
    Advance(std::ranges::lower_bound(list, end_, first_, {}, &Outlier::index));
  }

  HWY_INLINE void Decode(const char* from, const auto& use) {
    const int64_t first = std::exchange(first_, first_ + 2 * kPanel);
    if (HWY_LIKELY(next_index_ >= first_)) return DecodeGroups(from, use);
    HWY_ALIGN float pair[2 * kPanel];
    DecodeGroups(from,
                 [&](int64_t v, Vector x) HWY_ATTR { hn::Store(x, kTag, pair + v * kLanes); });
    for (; next_index_ < first_; Advance(next_ + 1))
      pair[next_index_ - first] = std::bit_cast<float>(next_->bits);
    HWY_UNROLL(32)
    for (int64_t v = 0; v < kPairVectors; ++v) use(v, hn::Load(kTag, pair + v * kLanes));
  }

 private:
  HWY_INLINE void Advance(const Outlier* next) {
    next_ = next;
    next_index_ = next == end_ ? INT64_MAX : next->index;
  }

  HWY_INLINE void DecodeGroups(const char* from, const auto& use) const {
    const auto* words = reinterpret_cast<const uint32_t*>(from);
    const Words spare = hn::Set(kWords, kSpare);
    const Vector scale = hn::Set(kTag, scale_);
    HWY_UNROLL(4)
    for (int64_t v = 0; v < kPairVectors; v += kCarriers + 1, words += kCarriers * kLanes) {
      Words carried = hn::Zero(kWords);
      HWY_UNROLL(7)
      for (int i = 0; i < kCarriers; ++i) {
        const Words word = hn::Load(kWords, words + i * kLanes);
        carried = hn::OrAnd(hn::ShiftRight<4>(carried), word, spare);
        use(v + i, hn::Mul(hn::BitCast(kTag, hn::AndNot(spare, word)), scale));
      }
      use(v + kCarriers, hn::Mul(hn::BitCast(kTag, hn::RotateRight<4>(carried)), scale));
    }
  }

  const float scale_;
  int64_t first_;  // The next pair of rows starts with this weight of the panel.
  const Outlier* next_ = nullptr;
  const Outlier* end_ = nullptr;
  int64_t next_index_ = 0;
};

// Calls use(k, column, vector) for all of the block's weights, row by row.
template <typename Decoder>
HWY_INLINE void ForEachVector(const CompressedBlock& block, int64_t depth, const auto& use) {
  // The processor cannot foresee the gap after each panel, and so it is told what comes.
  constexpr int64_t kBytesAhead = 8 * ShortExponentDecoder::kPairBytes;
  Decoder decoder(block);
  const char* from = block.panel + block.top / 2 * Decoder::kPairBytes;
  const char* const end = from + depth / 2 * Decoder::kPairBytes;
  const char* const upcoming = block.upcoming != nullptr ? block.upcoming : from;
  for (int64_t k = 0; from < end; from += Decoder::kPairBytes, k += 2) {
    const int64_t beyond = kBytesAhead - (end - from);
    const char* ahead = beyond < 0 ? from + kBytesAhead : upcoming + beyond;
    HWY_UNROLL(7)
    for (int64_t at = 0; at < Decoder::kPairBytes; at += kCacheLine)
      __builtin_prefetch(ahead + at, /*rw=*/0, /*locality=*/2);
    decoder.Decode(from, [&](int64_t v, Vector x) HWY_ATTR __attribute__((always_inline)) {
      use(k + v / kRowVectors, v % kRowVectors, x);
    });
  }
}

template <typename Decoder, int kRows>
void MultiplyRows(const PanelGemm& p, const CompressedBlock& block, const PanelLoops& loops) {
  Vector sums[kRows][kRowVectors];
  const float* rows[kRows];
  HWY_UNROLL(4)
  for (int r = 0; r < kRows; ++r) {
    rows[r] = p.a + p.row_offsets[r];
    HWY_UNROLL(16)
    for (int64_t v = 0; v < kRowVectors; ++v) sums[r][v] = hn::Zero(kTag);
  }
  const int64_t* const offsets = p.depth_offsets;
  ForEachVector<Decoder>(
      block, p.depth, [&](int64_t k, int64_t v, Vector x) HWY_ATTR __attribute__((always_inline)) {
        HWY_UNROLL(4)
        for (int r = 0; r < kRows; ++r)
          sums[r][v] = hn::MulAdd(hn::Set(kTag, rows[r][offsets[k]]), x, sums[r][v]);
      });
  HWY_ALIGN float dense[kRows * kPanel];
  HWY_UNROLL(4)
  for (int r = 0; r < kRows; ++r) {
    HWY_UNROLL(16)
    for (int64_t v = 0; v < kRowVectors; ++v)
      hn::Store(sums[r][v], kTag, dense + r * kPanel + v * kLanes);
  }
  loops.finish(p, 0, kRows, dense);
}

// Calls visit(std::type_identity<Decoder>()) with the decoder of the block.
HWY_INLINE void VisitDecoder(const CompressedBlock& block, const auto& visit) {
  if (block.header.encoding == Encoding::kBfloat16)
    return visit(std::type_identity<HalfDecoder<hwy::bfloat16_t>>());
  if (block.header.encoding == Encoding::kFloat16)
    return visit(std::type_identity<HalfDecoder<hwy::float16_t>>());
  visit(std::type_identity<ShortExponentDecoder>());
}

void Multiply(const PanelGemm& p, const CompressedBlock& block, const PanelLoops& loops) {
  VisitDecoder(block, [&]<typename Decoder>(std::type_identity<Decoder>) HWY_ATTR {
    static constexpr std::array kLoops = {&MultiplyRows<Decoder, 1>, &MultiplyRows<Decoder, 2>,
                                          &MultiplyRows<Decoder, 3>, &MultiplyRows<Decoder, 4>};
    static_assert(kLoops.size() == kMaxDecodingRows);
    kLoops[p.rows - 1](p, block, loops);
  });
}

void Expand(const CompressedBlock& block, int64_t depth, float* to) {
  VisitDecoder(block, [&]<typename Decoder>(std::type_identity<Decoder>) HWY_ATTR {
    ForEachVector<Decoder>(
        block, depth, [to](int64_t k, int64_t v, Vector x) HWY_ATTR __attribute__((always_inline)) {
          hn::Store(x, kTag, to + k * kPanel + v * kLanes);
        });
  });
}

CompressedLoops Loops() { return {&Multiply, &Expand}; }

// Each Encode function returns whether `to` now holds all the weights exactly.
template <typename Half>
bool EncodeHalves(std::span<const float> weights, char* to) {
  constexpr hn::Rebind<Half, Tag> kHalves;
  for (size_t i = 0; i < weights.size(); i += kLanes) {
    const auto wide = hn::Load(kTag, &weights[i]);
    const auto half = hn::DemoteTo(kHalves, wide);
    const Words back = hn::BitCast(kWords, hn::PromoteTo(kTag, half));
    if (!hn::AllTrue(kWords, hn::Eq(back, hn::BitCast(kWords, wide)))) return false;
    hn::Store(half, kHalves, reinterpret_cast<Half*>(to) + i);
  }
  return true;
}

// Returns the amount to take from each exponent so that the most of a sample become short.
uint32_t ChooseShift(std::span<const float> weights) {
  constexpr size_t kStride = 7;  // It visits every column.
  std::array<int, 256> counts = {};
  for (size_t i = 0; i < weights.size(); i += kStride)
    ++counts[std::bit_cast<uint32_t>(weights[i]) >> kMantissaBits & 0xFF];
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  const auto held = [&](uint32_t shift) { return counts[shift + kShortExponents] - counts[shift]; };
  uint32_t best = 0;
  for (uint32_t shift = 1; shift <= kMaxShift; ++shift)
    best = held(shift) > held(best) ? shift : best;
  return best;
}

bool EncodeShortExponents(std::span<const float> weights, char* to, PanelHeader& header) {
  const uint32_t shift = ChooseShift(weights);
  header.scale = std::bit_cast<float>((127 + shift) << kMantissaBits);
  const int64_t size = std::ssize(weights);
  auto* words = reinterpret_cast<uint32_t*>(to);
  auto* outliers = reinterpret_cast<Outlier*>(to + size / kPanel * header.row_bytes());
  const auto shorten = [&](int64_t first) HWY_ATTR {
    const Words word = hn::BitCast(kWords, hn::Load(kTag, &weights[first]));
    const Words sign = hn::And(word, hn::Set(kWords, kSign));
    const Words magnitude = hn::Xor(word, sign);
    const Words shifted = hn::Sub(magnitude, hn::Set(kWords, shift << kMantissaBits));
    // An exponent below the range wraps round, to above it.
    const auto fits = hn::Lt(hn::Sub(shifted, hn::Set(kWords, 1U << kMantissaBits)),
                             hn::Set(kWords, kShortExponents << kMantissaBits));
    const auto misfits = hn::AndNot(fits, hn::Ne(magnitude, hn::Zero(kWords)));
    for (uint64_t lanes = hn::BitsFromMask(kWords, misfits); lanes != 0; lanes &= lanes - 1) {
      const int64_t index = first + std::countr_zero(lanes);
      outliers[header.outliers++] = {static_cast<int32_t>(index),
                                     std::bit_cast<uint32_t>(weights[index])};
    }
    return hn::Or(sign, hn::IfThenElseZero(fits, shifted));
  };
  for (int64_t first = 0; first < size; first += kGroup, words += kCarriers * kLanes) {
    Words group[kCarriers + 1];
    for (int i = 0; i <= kCarriers; ++i) group[i] = shorten(first + i * kLanes);
    if (header.outliers > size / kWeightsPerOutlier) return false;
    Words carried = hn::RotateLeft<4>(group[kCarriers]);
    for (int i = kCarriers - 1; i >= 0; --i, carried = hn::ShiftLeft<4>(carried))
      hn::Store(hn::OrAnd(group[i], carried, hn::Set(kWords, kSpare)), kWords, words + i * kLanes);
  }
  return true;
}

// `scratch` has the size of the panel.
PanelHeader Compress(std::span<float> panel, char* scratch) {
  PanelHeader header;
  if (EncodeHalves<hwy::bfloat16_t>(panel, scratch)) {
    header.encoding = Encoding::kBfloat16;
  } else if (EncodeHalves<hwy::float16_t>(panel, scratch)) {
    header.encoding = Encoding::kFloat16;
  } else {
    header.encoding = Encoding::kShortExponents;
    if (!EncodeShortExponents(panel, scratch, header)) return {};
  }
  std::memcpy(panel.data(), scratch,
              panel.size() / kPanel * header.row_bytes() + header.outliers * sizeof(Outlier));
  return header;
}

}  // namespace
}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorweir::cpu {

HWY_EXPORT(Loops);
HWY_EXPORT(Compress);

bool IsCompressible(int64_t depth, int64_t columns) {
  constexpr int64_t kMinDepth = 256;
  // A panel is compressed at one go, in scratch memory of its own size.
  constexpr int64_t kMaxDepth = 64 << 10;
  return depth % 2 == 0 && depth >= kMinDepth && depth <= kMaxDepth && columns >= 2 * kPanel;
}

CompressedLoops FindCompressedLoops() { return HWY_DYNAMIC_DISPATCH(Loops)(); }

std::unique_ptr<ir::Kernel> MakeCompression(int64_t panels, int64_t depth) {
  return *KernelFrom([panels, depth](void* const* args, const ir::KernelContext& context) {
    float* packed = FloatsAt(args[0], 0);
    PanelHeader* headers = HeadersOf(packed, panels, depth);
    const int64_t size = depth * kPanel;
    const auto cost = static_cast<double>(4 * size);
    return context.RunTasks(panels, cost * static_cast<double>(panels), size * 4,
                            [&](ir::KernelTask& task) {
                              for (int64_t p = task.first; p < task.last; ++p) {
                                if (headers[p].encoding != Encoding::kPlain) continue;
                                headers[p] = HWY_DYNAMIC_DISPATCH(Compress)(
                                    {packed + p * size, static_cast<size_t>(size)}, task.scratch);
                                task.Poll(cost);
                              }
                            });
  });
}

}  // namespace tensorweir::cpu
#endif
