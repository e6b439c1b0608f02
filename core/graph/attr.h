// The values that a node's attributes can have.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/tensor/literal.h"

namespace tensorweir {

struct FunctionRef {
  std::string name;
};

// Holds the value of a node's attribute.
using Attr = std::variant<int64_t, float, bool, std::string, DType, PartialShape, Literal, Dims,
                          std::vector<float>, std::vector<std::string>, std::vector<DType>,
                          std::vector<PartialShape>, FunctionRef, std::vector<FunctionRef>>;

// This table has TensorFlow's name for each alternative of Attr.
inline constexpr std::string_view kAttrKindNames[] = {
    "int",       "float",       "bool",         "string",     "type",        "shape", "tensor",
    "list(int)", "list(float)", "list(string)", "list(type)", "list(shape)", "func",  "list(func)"};
static_assert(std::size(kAttrKindNames) == std::variant_size_v<Attr>);

using NamedAttrs = std::vector<std::pair<std::string, Attr>>;

}  // namespace tensorweir
