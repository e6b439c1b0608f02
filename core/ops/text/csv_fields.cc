#include "core/ops/text/csv_fields.h"

#include "absl/strings/numbers.h"
#include "core/ops/support/op.h"
#include "kernels/ir/text_allowance.h"

namespace tensorweir {

absl::StatusOr<std::string> TakeCsvField(std::string_view& rest, char delimiter, bool has_quotes) {
  std::string field;
  if (!has_quotes || !rest.starts_with('"')) {
    field = rest.substr(0, rest.find(delimiter));
    rest.remove_prefix(field.size());
    REQUIRE(field.find_first_of(has_quotes ? "\r\n\"" : "\r\n") == std::string::npos, "the field ",
            Quote(field), " must be in quotes");
    return field;
  }
  // Two quotes in a row end one quoted part and begin the next.
  for (bool is_first = true; rest.starts_with('"'); is_first = false) {
    const size_t end = rest.find('"', 1);
    REQUIRE(end != std::string_view::npos, "the quote of ", Quote(rest), " is not closed");
    field.append(is_first ? "" : "\"").append(rest.substr(1, end - 1));
    rest.remove_prefix(end + 1);
  }
  REQUIRE(rest.empty() || rest[0] == delimiter, Quote(rest), " follows a field's closing quote");
  return field;
}

absl::Status SetCsvField(std::string_view field, std::string_view na_value, const Tensor& fallback,
                         int64_t column, Tensor& values, int64_t row) {
  if (field.empty() || field == na_value) {
    REQUIRE(fallback.size() == 1, "column ", column, " has no value and no default");
    CopyElements(fallback, 0, values, row, 1);
    return absl::OkStatus();
  }
  bool is_valid = true;
  if (values.dtype() == DType::kString)
    ir::AssignText(field, values.mutable_elements<std::string>()[row]);
  if (values.dtype() == DType::kFloat32)
    is_valid = absl::SimpleAtof(field, &values.mutable_elements<float>()[row]);
  if (values.dtype() == DType::kFloat64)
    is_valid = absl::SimpleAtod(field, &values.mutable_elements<double>()[row]);
  if (values.dtype() == DType::kInt32)
    is_valid = absl::SimpleAtoi(field, &values.mutable_elements<int32_t>()[row]);
  if (values.dtype() == DType::kInt64)
    is_valid = absl::SimpleAtoi(field, &values.mutable_elements<int64_t>()[row]);
  REQUIRE(is_valid, "column ", column, " is ", Quote(field), ", which is no ", values.dtype());
  return absl::OkStatus();
}

}  // namespace tensorweir
