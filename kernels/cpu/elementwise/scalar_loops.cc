#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <type_traits>
#include <utility>

#include "kernels/cpu/elementwise/loops.h"

// The table's integer expressions serve signed types, unsigned ones and bool alike.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wbool-compare"
#endif
#pragma GCC diagnostic ignored "-Wbool-operation"
#pragma GCC diagnostic ignored "-Wint-in-bool-context"

namespace tensorweir::cpu {
namespace {

using ir::Fn;
using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atan2, std::atanh, std::ceil,
    std::cos, std::cosh, std::erf, std::erfc, std::exp, std::expm1, std::fabs, std::floor,
    std::fmod, std::isnan, std::log, std::log1p, std::pow, std::rint, std::sin, std::sinh,
    std::sqrt, std::tan, std::tanh, std::trunc;

// std::lgamma writes to a global.
double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

// Reflects to positive arguments, steps up to 10, and ends with the asymptotic series.
double digamma(double x) {
  if (x <= 0) {
    if (x == floor(x)) return NAN;
    return digamma(1 - x) - std::numbers::pi / tan(std::numbers::pi * (x - rint(x)));
  }
  double sum = 0;
  while (x < 10) sum -= 1 / std::exchange(x, x + 1);
  const double z = 1 / (x * x);
  double series = 0;
  for (double term :
       {1.0 / 12, -691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12})
    series = (series + term) * z;
  return sum + log(x) - 0.5 / x - series;
}

template <typename T>
int popcount(T x) {
  return std::popcount(static_cast<uint64_t>(x) << (64 - 8 * sizeof(T)));
}

template <typename T>
uint64_t integer_power(T base, T exponent) {
  uint64_t result = 1;
  auto factor = static_cast<uint64_t>(+base);
  for (auto left = +exponent; left > 0; left >>= 1, factor *= factor)
    result *= (left & 1) != 0 ? factor : 1;
  return result;
}

template <typename T>
int clamp_shift(T count) {
  return count <= 0 ? 0 : static_cast<int>(std::min<uint64_t>(count, 8 * sizeof(T) - 1));
}

struct Undefined {};
constexpr Undefined NONE;  // NOLINT(readability-identifier-naming): the table's spelling.

template <Fn kFn>
struct Row;

#define TENSORWEIR_ROW(name, arity, result, cost, floats, integers)                       \
  template <>                                                                             \
  struct Row<Fn::k##name> {                                                               \
    template <typename T>                                                                 \
    static auto Apply([[maybe_unused]] T a, [[maybe_unused]] T b, [[maybe_unused]] T c) { \
      if constexpr (std::is_floating_point_v<T>) {                                        \
        return floats;                                                                    \
      } else {                                                                            \
        return integers;                                                                  \
      }                                                                                   \
    }                                                                                     \
  };
TENSORWEIR_ELEMENTWISE(TENSORWEIR_ROW)  // NOLINT
#undef TENSORWEIR_ROW

template <Fn kFn, typename T>
void TableLoop(const void* a, const void* b, const void* c, void* out, int64_t n) {
  constexpr ir::FnInfo kInfo = ir::Info(kFn);
  using Result = std::conditional_t<kInfo.result == ir::FnInfo::kBool, bool, T>;
  const auto* x = static_cast<const T*>(a);
  const auto* y = static_cast<const T*>(kInfo.arity > 1 ? b : a);
  const auto* z = static_cast<const T*>(kInfo.arity > 2 ? c : a);
  for (int64_t i = 0; i < n; ++i) {
    static_cast<Result*>(out)[i] = static_cast<Result>(Row<kFn>::Apply(x[i], y[i], z[i]));
  }
}

template <Fn kFn, typename T>
MapLoop TableLoopIfDefined() {
  if constexpr (!HalfType<T>) {
    if constexpr (!std::is_same_v<decltype(Row<kFn>::Apply(T{}, T{}, T{})), Undefined>) {
      return &TableLoop<kFn, T>;
    }
  }
  return nullptr;
}

template <typename To, typename From>
void CastLoop(const void* a, const void*, const void*, void* out, int64_t n) {
  for (int64_t i = 0; i < n; ++i) {
    static_cast<To*>(out)[i] = Convert<To>(static_cast<const From*>(a)[i]);
  }
}

template <typename T>
void SelectLoop(const void* a, const void* b, const void* c, void* out, int64_t n) {
  for (int64_t i = 0; i < n; ++i) {
    const T yes = static_cast<const T*>(b)[i];
    const T no = static_cast<const T*>(c)[i];
    static_cast<T*>(out)[i] = static_cast<const uint8_t*>(a)[i] != 0 ? yes : no;
  }
}

template <Fn kFn, typename T>
void ReduceRows(const void* in, int64_t rows, int64_t length, void* out) {
  const auto* row = static_cast<const T*>(in);
  for (int64_t r = 0; r < rows; ++r, row += length) {
    T total = row[0];
    for (int64_t i = 1; i < length; ++i)
      total = static_cast<T>(Row<kFn>::Apply(total, row[i], T{}));
    static_cast<T*>(out)[r] = total;
  }
}

template <Fn kFn, typename T>
void ReduceColumns(const void* in, int64_t rows, int64_t stride, int64_t columns, void* out) {
  const auto* first = static_cast<const T*>(in);
  std::copy_n(first, columns, static_cast<T*>(out));
  for (int64_t r = 1; r < rows; ++r)
    TableLoop<kFn, T>(out, first + r * stride, nullptr, out, columns);
}

}  // namespace

MapLoop ScalarMapLoop(Fn fn, DType argument, DType result) {
  if (!kPlainTypes.contains(argument) || !kPlainTypes.contains(result)) return nullptr;
  return VisitPlain(argument, [&]<typename T>(T) -> MapLoop {
    switch (fn) {
      case Fn::kInput:
      case Fn::kReduceRow:
      case Fn::kBroadcastRow:
        return nullptr;
      case Fn::kCast:
        return VisitPlain(result, []<typename To>(To) -> MapLoop { return &CastLoop<To, T>; });
      case Fn::kSelect:
        return &SelectLoop<T>;
#define TENSORWEIR_ROW(name, ...) \
  case Fn::k##name:               \
    return TableLoopIfDefined<Fn::k##name, T>();
        TENSORWEIR_ELEMENTWISE(TENSORWEIR_ROW)
#undef TENSORWEIR_ROW
    }
    return nullptr;
  });
}

RowLoop ScalarRowLoop(ir::Reduction reduction, DType dtype) {
  if (!kPlainTypes.contains(dtype)) return nullptr;
  return VisitPlain(dtype, [&]<typename T>(T) -> RowLoop {
    if constexpr (!HalfType<T>) {
      return VisitCombiner(reduction, []<Fn kFn>() -> RowLoop { return &ReduceRows<kFn, T>; });
    }
    return nullptr;
  });
}

ColumnLoop ScalarColumnLoop(ir::Reduction reduction, DType dtype) {
  if (!kPlainTypes.contains(dtype)) return nullptr;
  return VisitPlain(dtype, [&]<typename T>(T) -> ColumnLoop {
    if constexpr (!HalfType<T>) {
      return VisitCombiner(reduction,
                           []<Fn kFn>() -> ColumnLoop { return &ReduceColumns<kFn, T>; });
    }
    return nullptr;
  });
}

}  // namespace tensorweir::cpu
