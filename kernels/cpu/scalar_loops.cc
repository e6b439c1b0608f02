#include <cmath>
#include <type_traits>

#include "kernels/cpu/loops.h"

// The table's integer expressions serve signed types, unsigned ones and bool alike.
#pragma GCC diagnostic ignored "-Wbool-compare"
#pragma GCC diagnostic ignored "-Wbool-operation"
#pragma GCC diagnostic ignored "-Wint-in-bool-context"

namespace tensorweir::cpu {
namespace {

using ir::Fn;
using std::exp, std::fabs, std::floor, std::isnan, std::log, std::sqrt, std::tanh;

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

}  // namespace

MapLoop ScalarMapLoop(Fn fn, DType argument, DType result) {
  if (!kPlainTypes.contains(argument) || !kPlainTypes.contains(result)) return nullptr;
  return VisitPlain(argument, [&]<typename T>(T) -> MapLoop {
    switch (fn) {
      case Fn::kInput:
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
      switch (reduction) {
        case ir::Reduction::kSum:
          return &ReduceRows<Fn::kAdd, T>;
        case ir::Reduction::kProduct:
          return &ReduceRows<Fn::kMul, T>;
        case ir::Reduction::kMax:
          return &ReduceRows<Fn::kMax, T>;
        case ir::Reduction::kMin:
          return &ReduceRows<Fn::kMin, T>;
      }
    }
    return nullptr;
  });
}

}  // namespace tensorweir::cpu
