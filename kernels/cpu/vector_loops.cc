// Highway loops for the floating-point functions where speed matters most. This file is compiled
// once for each instruction set, and the best that the processor has is picked at run time.
#include <limits>

#include "kernels/cpu/loops.h"

// Each target adds to the build time, and these gain nothing over their neighbours here.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/vector_loops.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using ir::Fn;

// Highway's Exp and Log are accurate to a few ULP, but only inside their domains.
template <class D, class V>
HWY_INLINE V SafeExp(D d, V x) {
  const V limit = hn::Set(d, sizeof(hn::TFromD<D>) == 4 ? 89 : 710);  // Just past overflow.
  return hn::IfThenElse(hn::Lt(x, limit), hn::Exp(d, x), hn::Add(x, hn::Inf(d)));
}

template <class D, class V>
HWY_INLINE V SafeLog(D d, V x) {
  const V outside = hn::IfThenElse(hn::Eq(x, hn::Zero(d)), hn::Neg(hn::Inf(d)), hn::NaN(d));
  const V inside = hn::IfThenElse(hn::IsInf(x), x, hn::Log(d, x));
  return hn::IfThenElse(hn::Gt(x, hn::Zero(d)), inside, outside);
}

template <Fn kFn, class D, class V>
HWY_INLINE auto Apply(D d, V a, V b) {
  if constexpr (kFn == Fn::kNeg) return hn::Neg(a);
  if constexpr (kFn == Fn::kAbs) return hn::Abs(a);
  if constexpr (kFn == Fn::kFloor) return hn::Floor(a);
  if constexpr (kFn == Fn::kSqrt) return hn::Sqrt(a);
  if constexpr (kFn == Fn::kExp) return SafeExp(d, a);
  if constexpr (kFn == Fn::kLog) return SafeLog(d, a);
  if constexpr (kFn == Fn::kTanh) return hn::IfThenElse(hn::IsNaN(a), a, hn::Tanh(d, a));
  if constexpr (kFn == Fn::kSigmoid) {
    return hn::Div(hn::Set(d, 1), hn::Add(hn::Set(d, 1), SafeExp(d, hn::Neg(a))));
  }
  if constexpr (kFn == Fn::kAdd) return hn::Add(a, b);
  if constexpr (kFn == Fn::kSub) return hn::Sub(a, b);
  if constexpr (kFn == Fn::kMul) return hn::Mul(a, b);
  if constexpr (kFn == Fn::kDiv) return hn::Div(a, b);
  if constexpr (kFn == Fn::kMax) return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b);
  if constexpr (kFn == Fn::kMin) return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
  if constexpr (kFn == Fn::kIfPositive) return hn::IfThenElseZero(hn::Gt(a, hn::Zero(d)), b);
}

template <Fn kFn, typename T>
void Loop(const void* a, const void* b, const void*, void* out, int64_t n) {
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const auto* x = static_cast<const T*>(a);
  const auto* y = static_cast<const T*>(ir::Info(kFn).arity > 1 ? b : a);
  auto* z = static_cast<T*>(out);
  int64_t i = 0;
  HWY_UNROLL(2)
  for (; i + lanes <= n; i += lanes) {
    hn::StoreU(Apply<kFn>(d, hn::LoadU(d, x + i), hn::LoadU(d, y + i)), d, z + i);
  }
  if (const size_t rest = n - i; rest > 0) {
    hn::StoreN(Apply<kFn>(d, hn::LoadN(d, x + i, rest), hn::LoadN(d, y + i, rest)), d, z + i, rest);
  }
}

template <Fn kFn, typename T>
void ReduceRows(const void* in, int64_t rows, int64_t length, void* out) {
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  constexpr T kInf = std::numeric_limits<T>::infinity();
  const auto neutral = hn::Set(d, kFn == Fn::kAdd ? 0 : kFn == Fn::kMax ? -kInf : kInf);
  const auto* row = static_cast<const T*>(in);
  for (int64_t r = 0; r < rows; ++r, row += length) {
    auto even = neutral;  // Two chains hide each other's latency.
    auto odd = neutral;
    int64_t i = 0;
    for (; i + 2 * lanes <= length; i += 2 * lanes) {
      even = Apply<kFn>(d, even, hn::LoadU(d, row + i));
      odd = Apply<kFn>(d, odd, hn::LoadU(d, row + i + lanes));
    }
    for (; i < length; i += lanes) {
      even = Apply<kFn>(d, even, hn::LoadNOr(neutral, d, row + i, length - i));
    }
    const auto all = Apply<kFn>(d, even, odd);
    T& result = static_cast<T*>(out)[r];
    if constexpr (kFn == Fn::kAdd) {
      result = hn::ReduceSum(d, all);
    } else if (!hn::AllFalse(d, hn::IsNaN(all))) {
      result = std::numeric_limits<T>::quiet_NaN();
    } else {
      result = kFn == Fn::kMax ? hn::ReduceMax(d, all) : hn::ReduceMin(d, all);
    }
  }
}

template <Fn... kFns>
MapLoop Among(Fn fn, DType dtype) {
  MapLoop found = nullptr;
  const bool single = dtype == DType::kFloat32;
  ((found = fn != kFns ? found : single ? &Loop<kFns, float> : &Loop<kFns, double>), ...);
  return found;
}

template <typename T>
RowLoop RowLoopOf(ir::Reduction reduction) {
  switch (reduction) {
    case ir::Reduction::kSum:
      return &ReduceRows<Fn::kAdd, T>;
    case ir::Reduction::kMax:
      return &ReduceRows<Fn::kMax, T>;
    case ir::Reduction::kMin:
      return &ReduceRows<Fn::kMin, T>;
    default:
      return nullptr;
  }
}

}  // namespace

MapLoop VectorMapLoop(Fn fn, DType dtype) {
  using enum Fn;
  return Among<kNeg, kAbs, kFloor, kSqrt, kExp, kLog, kTanh, kSigmoid, kAdd, kSub, kMul, kDiv, kMax,
               kMin, kIfPositive>(fn, dtype);
}

RowLoop VectorRowLoop(ir::Reduction reduction, DType dtype) {
  return dtype == DType::kFloat32 ? RowLoopOf<float>(reduction) : RowLoopOf<double>(reduction);
}

}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorweir::cpu {

HWY_EXPORT(VectorMapLoop);
HWY_EXPORT(VectorRowLoop);

constexpr DTypeSet kVectorTypes = {DType::kFloat32, DType::kFloat64};

MapLoop FindMapLoop(ir::Fn fn, DType argument, DType result) {
  if (kVectorTypes.contains(argument)) {
    if (MapLoop loop = HWY_DYNAMIC_DISPATCH(VectorMapLoop)(fn, argument)) return loop;
  }
  return ScalarMapLoop(fn, argument, result);
}

RowLoop FindRowLoop(ir::Reduction reduction, DType dtype) {
  if (kVectorTypes.contains(dtype)) {
    if (RowLoop loop = HWY_DYNAMIC_DISPATCH(VectorRowLoop)(reduction, dtype)) return loop;
  }
  return ScalarRowLoop(reduction, dtype);
}

}  // namespace tensorweir::cpu
#endif
