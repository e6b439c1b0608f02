#include "kernels/gpu/functions.h"

#include "absl/crc/crc32c.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::gpu {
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

std::string Expression(const ir::Map& map, const ir::Map::Instruction& step,
                       absl::FunctionRef<std::string(int)> name_of, Source& source) {
  const auto [a, b, c] = step.args;
  const DType argument = map.program[a].dtype;
  if (step.fn == Fn::kBroadcastRow) return name_of(a);
  if (step.fn == Fn::kCast) return Conversion(name_of(a), argument, step.dtype);
  if (step.fn == Fn::kSelect)
    return absl::Substitute("$0 ? $1 : $2", name_of(a), name_of(b), name_of(c));
  return absl::StrCat(Function(step.fn, argument, source), "(", name_of(a),
                      ir::Info(step.fn).arity > 1 ? ", " + name_of(b) : "", ")");
}

std::string Activate(const ir::Activation& activation, std::string_view argument, Source& source) {
  std::string text = "(float in0";
  std::string arguments(argument);
  for (size_t i = 1; i <= activation.constants.size(); ++i) {
    source.Float(absl::StrCat("constant", i), activation.constants[i - 1]);
    absl::StrAppend(&text, ", float in", i);
    absl::StrAppend(&arguments, ", constant", i);
  }
  text += ") {\n";
  const ir::Map& map = activation.map;
  const auto name_of = [](int step) { return absl::StrCat("v", step); };
  for (int j = 0; j < std::ssize(map.program); ++j) {
    const ir::Map::Instruction& step = map.program[j];
    absl::StrAppend(&text, "  const ", TypeName(step.dtype), " ", name_of(j), " = ",
                    step.fn == Fn::kInput ? absl::StrCat("in", step.args[0])
                                          : Expression(map, step, name_of, source),
                    ";\n");
  }
  absl::StrAppend(&text, "  return ", name_of(map.results[0]), ";\n}\n");
  // A joined launch may have several activations, so each is named after its text.
  const std::string name =
      absl::StrCat("activation_", static_cast<uint32_t>(absl::ComputeCrc32c(text)));
  source.Include(absl::StrCat("float ", name, text));
  return absl::StrCat(name, "(", arguments, ")");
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

}  // namespace tensorweir::gpu
