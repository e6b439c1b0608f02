#include "kernels/cpu/elementwise/register_run.h"

#include "kernels/cpu/support/kernel.h"
#include "kernels/cpu/support/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/elementwise/register_run.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"
#include "kernels/cpu/elementwise/vector_math-inl.h"

// A register run applies only these common functions, since each one adds to the build time.
// clang-format off
#define TENSORWEIR_STEP_FNS(UNARY, BINARY)                                                  \
  UNARY(kNeg) UNARY(kAbs) UNARY(kSqrt) UNARY(kExp) UNARY(kTanh) UNARY(kSigmoid) UNARY(kErf) \
  BINARY(kAdd) BINARY(kSub) BINARY(kMul) BINARY(kDiv) BINARY(kMax) BINARY(kMin)             \
  BINARY(kIfPositive)
// clang-format on

// One vector's exp is a long line of dependent instructions. This has GCC interleave several.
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
HWY_INLINE void ApplyWith(Registers& x, const RegisterStep& step, char* const* values, int64_t at) {
  if (step.other < 0) return ApplyAlone<kFn>(x);
  const float* other = reinterpret_cast<const float*>(values[step.other]) + at;
  const auto y = [&](int v) HWY_ATTR { return hn::LoadU(kTag, other + v * kLanes); };
  if (step.other_is_first) {
    ForEachVector([&](int v) HWY_ATTR { x[v] = math::Apply<kFn>(kTag, y(v), x[v]); });
  } else {
    ForEachVector([&](int v) HWY_ATTR { x[v] = math::Apply<kFn>(kTag, x[v], y(v)); });
  }
}

HWY_FLATTEN TENSORWEIR_INTERLEAVE int64_t Run(std::span<const RegisterStep> steps,
                                              char* const* values, int64_t n) {
  Registers x;
  ForEachVector([&](int v) HWY_ATTR { x[v] = hn::Zero(kTag); });
  int64_t at = 0;
  for (; at + kBlock <= n; at += kBlock) {
    const auto block_of = [&](int value) { return reinterpret_cast<float*>(values[value]) + at; };
    for (const RegisterStep& step : steps) {
      if (step.prefetch >= 0) {
        const float* upcoming = block_of(step.prefetch) + n;
        for (int64_t i = step.prefetch_begin; i < step.prefetch_end; i += kCacheLine / 4)
          __builtin_prefetch(upcoming + i, /*rw=*/0, /*locality=*/2);
      }
      if (step.load >= 0) {
        const float* from = block_of(step.load);
        ForEachVector([&](int v) HWY_ATTR { x[v] = hn::LoadU(kTag, from + v * kLanes); });
      }
      switch (step.fn) {
#define TENSORWEIR_UNARY(name) \
  case Fn::name:               \
    ApplyAlone<Fn::name>(x);   \
    break;
#define TENSORWEIR_BINARY(name)               \
  case Fn::name:                              \
    ApplyWith<Fn::name>(x, step, values, at); \
    break;
        TENSORWEIR_STEP_FNS(TENSORWEIR_UNARY, TENSORWEIR_BINARY)
        default:
          break;
      }
      if (step.store >= 0) {
        float* to = block_of(step.store);
        ForEachVector([&](int v) HWY_ATTR { hn::StoreU(x[v], kTag, to + v * kLanes); });
      }
    }
  }
  return at;
}

}  // namespace

RegisterRunLoop LoopOverRegisterRuns() { return {&Run, kBlock}; }

}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorweir::cpu {

HWY_EXPORT(LoopOverRegisterRuns);

RegisterRunLoop FindRegisterRunLoop() { return HWY_DYNAMIC_DISPATCH(LoopOverRegisterRuns)(); }

bool CanRunInRegisters(ir::Fn fn) {
#define TENSORWEIR_IS(name) || fn == ir::Fn::name
  return false TENSORWEIR_STEP_FNS(TENSORWEIR_IS, TENSORWEIR_IS);
}

}  // namespace tensorweir::cpu
#endif
