// The number formats to which the operands of float32 products may be rounded.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"

namespace tensorweir {

// They are in order from the widest to the narrowest.
enum class Precision : uint8_t { kFloat32, kBfloat16, kInt8 };

// Returns "float32", "bfloat16" or "int8".
std::string_view NameOf(Precision precision);

// Takes such a name in any letter case, and returns `fallback` for an empty one.
absl::StatusOr<Precision> ParsePrecision(std::string_view name,
                                         Precision fallback = Precision::kFloat32);

}  // namespace tensorweir
