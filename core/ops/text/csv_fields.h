// The fields of RFC 4180's comma-separated values, as TensorFlow's ops read them.
#pragma once

#include <string>
#include <string_view>

#include "core/tensor/tensor.h"

namespace tensorweir {

inline constexpr DTypeSet kCsvTypes =
    kIndexTypes | DTypeSet{DType::kFloat32, DType::kFloat64, DType::kString};

// Removes the first field from `rest`, and returns it. Its delimiter stays.
absl::StatusOr<std::string> TakeCsvField(std::string_view& rest, char delimiter, bool has_quotes);

// Sets one element of a column's `values`. A field that is empty, or is `na_value`, stands for the
// one element of `fallback`, which then must have one.
absl::Status SetCsvField(std::string_view field, std::string_view na_value, const Tensor& fallback,
                         int64_t column, Tensor& values, int64_t row);

}  // namespace tensorweir
