// The elementwise table: the one definition of each function that a Map program can apply.
#pragma once

#include <cstdint>
#include <string_view>

// ROW(name, arity, result, cost, floats, integers)
//   result    kSame for the type of the arguments, or kBool
//   cost      in additions, roughly; it decides when work is worth another thread
//   floats    the value for float32 and float64, of type T, from the arguments a, b and c
//   integers  the value for integers and bool
// The expressions keep to what C++ and OpenCL C share, and to four helpers that a back end
// supplies: log_gamma, digamma, integer_power and clamp_shift. NONE marks a kind without a value.
// clang-format off
#define TENSORWEIR_ELEMENTWISE(ROW)                                                                \
  ROW(Neg,          1, kSame, 1,  -a,                                 -a)                          \
  ROW(Abs,          1, kSame, 1,  fabs(a),                            a < 0 ? -a : a)              \
  ROW(Sign,         1, kSame, 2,  isnan(a) ? a : (T)((a > 0) - (a < 0)), (a > 0) - (a < 0))        \
  ROW(Floor,        1, kSame, 1,  floor(a),                           a)                           \
  ROW(Sqrt,         1, kSame, 6,  sqrt(a),                            NONE)                        \
  ROW(Exp,          1, kSame, 8,  exp(a),                             NONE)                        \
  ROW(Log,          1, kSame, 12, log(a),                             NONE)                        \
  ROW(Tanh,         1, kSame, 12, tanh(a),                            NONE)                        \
  ROW(Sigmoid,      1, kSame, 12, 1 / (1 + exp(-a)),                  NONE)                        \
  ROW(Ceil,         1, kSame, 1,  ceil(a),                            a)                           \
  ROW(Rint,         1, kSame, 1,  rint(a),                            a)                           \
  ROW(Trunc,        1, kSame, 1,  trunc(a),                           a)                           \
  ROW(Log1p,        1, kSame, 16, log1p(a),                           NONE)                        \
  ROW(Expm1,        1, kSame, 12, expm1(a),                           NONE)                        \
  ROW(Sin,          1, kSame, 60, sin(a),                             NONE)                        \
  ROW(Cos,          1, kSame, 60, cos(a),                             NONE)                        \
  ROW(Tan,          1, kSame, 60, tan(a),                             NONE)                        \
  ROW(Asin,         1, kSame, 60, asin(a),                            NONE)                        \
  ROW(Acos,         1, kSame, 60, acos(a),                            NONE)                        \
  ROW(Atan,         1, kSame, 60, atan(a),                            NONE)                        \
  ROW(Sinh,         1, kSame, 60, sinh(a),                            NONE)                        \
  ROW(Cosh,         1, kSame, 60, cosh(a),                            NONE)                        \
  ROW(Asinh,        1, kSame, 60, asinh(a),                           NONE)                        \
  ROW(Acosh,        1, kSame, 60, acosh(a),                           NONE)                        \
  ROW(Atanh,        1, kSame, 60, atanh(a),                           NONE)                        \
  ROW(Erf,          1, kSame, 16, erf(a),                             NONE)                        \
  ROW(Erfc,         1, kSame, 60, erfc(a),                            NONE)                        \
  ROW(Lgamma,       1, kSame, 100, log_gamma(a),                       NONE)                       \
  ROW(Digamma,      1, kSame, 200, digamma(a),                         NONE)                       \
  ROW(Invert,       1, kSame, 1,  NONE,                               ~a)                          \
  ROW(Popcount,     1, kSame, 2,  NONE,                               popcount(a))                 \
  ROW(Not,          1, kSame, 1,  NONE,                               !a)                          \
  ROW(Add,          2, kSame, 1,  a + b,                              a + b)                       \
  ROW(Sub,          2, kSame, 1,  a - b,                              a - b)                       \
  ROW(Mul,          2, kSame, 1,  a * b,                              a * b)                       \
  ROW(Div,          2, kSame, 4,  a / b,                              b == 0 ? 0 : (T)-1 < 0 && b == (T)-1 ? -a : a / b) \
  ROW(Max,          2, kSame, 1,  a > b || isnan(a) ? a : b,          a > b ? a : b)               \
  ROW(Min,          2, kSame, 1,  a < b || isnan(a) ? a : b,          a < b ? a : b)               \
  ROW(And,          2, kSame, 1,  NONE,                               a & b)                       \
  ROW(Or,           2, kSame, 1,  NONE,                               a | b)                       \
  ROW(Mod,          2, kSame, 40, fmod(a, b),                         b == 0 || ((T)-1 < 0 && b == (T)-1) ? 0 : a % b) \
  ROW(Pow,          2, kSame, 100, pow(a, b),                          integer_power(a, b))        \
  ROW(Atan2,        2, kSame, 100, atan2(a, b),                        NONE)                       \
  ROW(LogAddExp,    2, kSame, 100, a == b ? a + log((T)2) : (a > b ? a : b) + log1p(exp(-fabs(a - b))), NONE) \
  ROW(Xor,          2, kSame, 1,  NONE,                               a ^ b)                       \
  ROW(ShiftLeft,    2, kSame, 1,  NONE,                               a << clamp_shift(b))         \
  ROW(ShiftRight,   2, kSame, 1,  NONE,                               a >> clamp_shift(b))         \
  ROW(Equal,        2, kBool, 1,  a == b,                             a == b)                      \
  ROW(NotEqual,     2, kBool, 1,  a != b,                             a != b)                      \
  ROW(Less,         2, kBool, 1,  a < b,                              a < b)                       \
  ROW(LessEqual,    2, kBool, 1,  a <= b,                             a <= b)                      \
  ROW(IfPositive,   2, kSame, 1,  a > 0 ? b : 0,                      a > 0 ? b : 0)
// clang-format on

namespace tensorweir::ir {

enum class Fn : uint8_t {
  // These are outside the table, since their arguments and result differ in type or size.
  kInput,         // Reads one of the Map's inputs.
  kCast,          // Gives Convert(a), between any plain types.
  kSelect,        // Gives a ? b : c, where a is bool.
  kReduceRow,     // Reduces each row of a.
  kBroadcastRow,  // Repeats the per-row value a at each position of its row.
#define TENSORWEIR_ROW(name, ...) k##name,
  TENSORWEIR_ELEMENTWISE(TENSORWEIR_ROW)
#undef TENSORWEIR_ROW
};

struct FnInfo {
  enum Result : uint8_t { kSame, kBool };
  std::string_view name;
  int arity;
  Result result;
  int cost;
};

inline constexpr FnInfo kFnTable[] = {
    {"Input", 0, FnInfo::kSame, 1},        {"Cast", 1, FnInfo::kSame, 1},
    {"Select", 3, FnInfo::kSame, 1},       {"Fold", 1, FnInfo::kSame, 1},
    {"Spread", 1, FnInfo::kSame, 1},
#define TENSORWEIR_ROW(name, arity, result, cost, ...) {#name, arity, FnInfo::result, cost},
    TENSORWEIR_ELEMENTWISE(TENSORWEIR_ROW)
#undef TENSORWEIR_ROW
};

constexpr const FnInfo& Info(Fn fn) { return kFnTable[static_cast<int>(fn)]; }

}  // namespace tensorweir::ir
