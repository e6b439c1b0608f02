// Single elements of tensors, whatever their type and however they are held.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/csv/cells.h"
#include "client/cpp/tensor.h"

namespace tensorweir::cli {

using client::Shape;
using client::Tensor;

using csv::ParseValue;
using csv::Value;

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// Returns `text` in quotes, cut short if it is long.
std::string Quote(std::string_view text);

// Returns "float32", "int64" and so on.
std::string TypeName(v1::DataType dtype);

// Returns the digits of a decimal number that is exactly whole, as 1.5e3 is, with its sign if it is
// negative.
std::optional<std::string> WholeNumber(std::string_view text);

// `index` is below the tensor's Size().
Value ElementAt(const Tensor& tensor, int64_t index);

// A float32 or narrower element is given as the double with the fewest digits that stands for it.
Value ReadableElementAt(const Tensor& tensor, int64_t index);

std::string ValueText(const Value& value);

// Collects elements of one type.
class TensorBuilder {
 public:
  explicit TensorBuilder(v1::DataType dtype) { proto_.set_dtype(dtype); }

  // Text is parsed if numbers are needed. Fails if the type cannot hold the value, except by
  // rounding to a floating-point type.
  absl::Status Add(const Value& value);
  // Adds text that is known to be a number, and so is no string.
  absl::Status AddNumber(std::string_view text);
  Tensor Finish(const Shape& shape) &&;

 private:
  v1::Tensor proto_;
};

absl::StatusOr<Tensor> Convert(const Tensor& tensor, v1::DataType dtype);

// Returns the tensor with its elements in the lists that a person can read, as in the server's
// replies.
absl::StatusOr<v1::Tensor> Readable(const Tensor& tensor);

}  // namespace tensorweir::cli
