#include "kernels/gpu/functions.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::opencl {
namespace {

using ir::Fn;

std::string_view FormulaOf(Fn fn, DType argument) {
  const bool is_float = kFloatTypes.contains(argument);
  switch (fn) {
#define TENSORWEIR_ROW(name, arity, result, cost, floats, integers) \
  case Fn::k##name:                                                 \
    return is_float ? #floats : #integers;
    TENSORWEIR_ELEMENTWISE(TENSORWEIR_ROW)  // NOLINT
#undef TENSORWEIR_ROW
    default:
      return "NONE";
  }
}

}  // namespace

bool IsDefined(Fn fn, DType argument) {
  return !kHalfTypes.contains(argument) && FormulaOf(fn, argument) != "NONE";
}

std::string Function(Fn fn, DType argument, Source& source) {
  const ir::FnInfo& info = ir::Info(fn);
  std::string name = absl::StrCat(info.name, "_", argument);
  std::string_view type = TypeName(argument);
  const std::string_view result = info.result == ir::FnInfo::kBool ? "uchar" : type;
  // Integers wrap, and in OpenCL C only unsigned ones are sure to.
  if (kIntegerTypes.contains(argument) &&
      (fn == Fn::kAdd || fn == Fn::kSub || fn == Fn::kMul || fn == Fn::kNeg))
    type = SizeOf(argument) == 8 ? "ulong" : "uint";
  if (fn == Fn::kDigamma || fn == Fn::kPow) source.Include(templates::helpers);
  source.Include(absl::Substitute("#define T $0\n$1 $2(T a$3) { return ($4)$5; }\n#undef T\n", type,
                                  result, name, info.arity > 1 ? ", T b" : "",
                                  FormulaOf(fn, argument),
                                  argument == DType::kBool ? " != 0" : ""));
  return name;
}

std::string TeamReduce(ir::Reduction reduction, DType dtype, int64_t team, Source& source) {
  const std::string combine = Function(CombinerOf(reduction), dtype, source);
  std::string name = absl::StrCat("reduce_", team, "_", combine);
  source.Include(absl::StrReplaceAll(templates::fold, {{"NAME", name},
                                                       {"TYPE", TypeName(dtype)},
                                                       {"COMBINE", combine},
                                                       {"TEAM", absl::StrCat(team)}}));
  source.Shares(int64_t{8} * source.limits().group_size);
  return name;
}

Fn CombinerOf(ir::Reduction reduction) {
  constexpr std::array kCombiners = {Fn::kAdd, Fn::kMul, Fn::kMax, Fn::kMin};
  return kCombiners[static_cast<int>(reduction)];
}

std::string Neutral(ir::Reduction reduction, DType dtype) {
  if (reduction == ir::Reduction::kSum) return "0";
  if (reduction == ir::Reduction::kProduct) return "1";
  const bool lowest = reduction == ir::Reduction::kMax;
  if (kFloatTypes.contains(dtype)) return lowest ? "-INFINITY" : "INFINITY";
  if (lowest && !kSignedTypes.contains(dtype)) return "0";
  if (dtype == DType::kBool) return "1";
  return absl::AsciiStrToUpper(TypeName(dtype)) + (lowest ? "_MIN" : "_MAX");
}

std::string Conversion(std::string_view value, DType from, DType to) {
  if (from == to) return std::string(value);
  if (kHalfTypes.contains(from))
    return Conversion(absl::StrCat("from_", from, "(", value, ")"), DType::kFloat32, to);
  if (kHalfTypes.contains(to)) return absl::StrCat("to_", to, "((float)", value, ")");
  if (to == DType::kBool) return absl::StrCat("(uchar)(", value, " != 0)");
  std::string_view through;
  if (kFloatTypes.contains(from) && kIntegerTypes.contains(to)) {
    through = to == DType::kUint64                      ? "TO_ULONG"
              : SizeOf(to) == 8 || to == DType::kUint32 ? "TO_LONG"
                                                        : "TO_INT";
  }
  return absl::StrCat("(", TypeName(to), ")", through, "(", value, ")");
}

}  // namespace tensorweir::opencl
