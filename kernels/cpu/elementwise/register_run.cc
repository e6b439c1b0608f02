#include "kernels/cpu/elementwise/register_run.h"

#include "kernels/cpu/support/kernel.h"
#include "kernels/cpu/support/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/elementwise/register_run.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"
#include "kernels/cpu/elementwise/vector_math-inl.h"

// The common functions. Each more adds to the build time.
// clang-format off
#define TENSORWEIR_LINKED(UNARY, BINARY)                                                    \
  UNARY(kNeg) UNARY(kAbs) UNARY(kSqrt) UNARY(kExp) UNARY(kTanh) UNARY(kSigmoid) UNARY(kErf) \
  BINARY(kAdd) BINARY(kSub) BINARY(kMul) BINARY(kDiv) BINARY(kMax) BINARY(kMin)             \
  BINARY(kIfPositive)
// clang-format on

// One vector's exp is a long line of dependent steps. This has GCC interleave those of several.
#if HWY_COMPILER_GCC_ACTUAL
#define TENSORWEIR_INTERLEAVE __attribute__((optimize("schedule-insns", "sched-pressure")))
#else
#define TENSORWEIR_INTERLEAVE
#endif

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using ir::Fn;

constexpr hn::ScalableTag<float> kTag;
constexpr int64_t kLanes = hn::MaxLanes(kTag);
constexpr int kVectors = 8;
constexpr int64_t kBlock = kVectors * kLanes;
using Registers = hn::Vec<decltype(kTag)>[kVectors];

HWY_INLINE void ForEachVector(const auto& visit) {
  HWY_UNROLL(8)
  for (int v = 0; v < kVectors; ++v) visit(v);
}

template <Fn kFn>
HWY_INLINE void ApplyAlone(Registers& x) {
  ForEachVector([&](int v) HWY_ATTR { x[v] = math::Apply<kFn>(kTag, x[v], x[v]); });
}

template <Fn kFn>
HWY_INLINE void ApplyWith(Registers& x, const Link& link, char* const* values, int64_t at) {
  if (link.other < 0) return ApplyAlone<kFn>(x);
  const float* other = reinterpret_cast<const float*>(values[link.other]) + at;
  const auto y = [&](int v) HWY_ATTR { return hn::LoadU(kTag, other + v * kLanes); };
  if (link.other_is_first) {
    ForEachVector([&](int v) HWY_ATTR { x[v] = math::Apply<kFn>(kTag, y(v), x[v]); });
  } else {
    ForEachVector([&](int v) HWY_ATTR { x[v] = math::Apply<kFn>(kTag, x[v], y(v)); });
  }
}

HWY_FLATTEN TENSORWEIR_INTERLEAVE int64_t Run(std::span<const Link> links, char* const* values,
                                              int64_t n) {
  Registers x;
  ForEachVector([&](int v) HWY_ATTR { x[v] = hn::Zero(kTag); });
  int64_t at = 0;
  for (; at + kBlock <= n; at += kBlock) {
    const auto block_of = [&](int value) { return reinterpret_cast<float*>(values[value]) + at; };
    for (const Link& link : links) {
      if (link.prefetch >= 0) {
        const float* upcoming = block_of(link.prefetch) + n;
        for (int64_t i = link.prefetch_begin; i < link.prefetch_end; i += kCacheLine / 4)
          __builtin_prefetch(upcoming + i, /*rw=*/0, /*locality=*/2);
      }
      if (link.load >= 0) {
        const float* from = block_of(link.load);
        ForEachVector([&](int v) HWY_ATTR { x[v] = hn::LoadU(kTag, from + v * kLanes); });
      }
      switch (link.fn) {
#define TENSORWEIR_UNARY(name) \
  case Fn::name:               \
    ApplyAlone<Fn::name>(x);   \
    break;
#define TENSORWEIR_BINARY(name)               \
  case Fn::name:                              \
    ApplyWith<Fn::name>(x, link, values, at); \
    break;
        TENSORWEIR_LINKED(TENSORWEIR_UNARY, TENSORWEIR_BINARY)
        default:
          break;
      }
      if (link.store >= 0) {
        float* to = block_of(link.store);
        ForEachVector([&](int v) HWY_ATTR { hn::StoreU(x[v], kTag, to + v * kLanes); });
      }
    }
  }
  return at;
}

}  // namespace

ChainLoop LoopOverRegisterRuns() { return {&Run, kBlock}; }

}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorweir::cpu {

HWY_EXPORT(LoopOverRegisterRuns);

ChainLoop FindRegisterRunLoop() { return HWY_DYNAMIC_DISPATCH(LoopOverRegisterRuns)(); }

bool CanLink(ir::Fn fn) {
#define TENSORWEIR_IS(name) || fn == ir::Fn::name
  return false TENSORWEIR_LINKED(TENSORWEIR_IS, TENSORWEIR_IS);
}

}  // namespace tensorweir::cpu
#endif
