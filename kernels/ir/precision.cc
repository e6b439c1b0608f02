#include "kernels/ir/precision.h"

#include <array>

#include "absl/strings/match.h"
#include "base/errors.h"

namespace tensorweir {
namespace {

constexpr std::array kNames = {"float32", "bfloat16", "int8"};

}  // namespace

std::string_view NameOf(Precision precision) { return kNames[static_cast<size_t>(precision)]; }

absl::StatusOr<Precision> ParsePrecision(std::string_view name, Precision fallback) {
  if (name.empty()) return fallback;
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (absl::EqualsIgnoreCase(name, kNames[i])) return static_cast<Precision>(i);
  }
  return InvalidArgument("the precision is ", Quote(name),
                         ", but must be 'float32', 'bfloat16' or 'int8'");
}

}  // namespace tensorweir
