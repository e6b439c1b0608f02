// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <string>
#include <string_view>

#include "client/cli/formats/elements.h"

namespace tensorweir::cli {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Takes numbers, bools and strings, in either byte order and in C or Fortran order.
absl::StatusOr<Tensor> ParseNpy(std::string bytes);

// Returns what comes before the packed elements of such a tensor. Fails for a type that NumPy
// lacks.
absl::StatusOr<std::string> NpyHeader(v1::DataType dtype, const Shape& shape);

}  // namespace tensorweir::cli
