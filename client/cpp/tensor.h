#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "tensorweir/v1/tensor.pb.h"

namespace tensorweir::client {

// The size of each dimension. Where a graph declares a shape, -1 is a size that may vary.
using Shape = std::vector<int64_t>;

template <typename T>
inline constexpr v1::DataType kDataType = std::is_same_v<T, float>      ? v1::DT_FLOAT
                                          : std::is_same_v<T, double>   ? v1::DT_DOUBLE
                                          : std::is_same_v<T, int8_t>   ? v1::DT_INT8
                                          : std::is_same_v<T, int16_t>  ? v1::DT_INT16
                                          : std::is_same_v<T, int32_t>  ? v1::DT_INT32
                                          : std::is_same_v<T, int64_t>  ? v1::DT_INT64
                                          : std::is_same_v<T, uint8_t>  ? v1::DT_UINT8
                                          : std::is_same_v<T, uint16_t> ? v1::DT_UINT16
                                          : std::is_same_v<T, uint32_t> ? v1::DT_UINT32
                                          : std::is_same_v<T, uint64_t> ? v1::DT_UINT64
                                          : std::is_same_v<T, bool>     ? v1::DT_BOOL
                                                                        : v1::DT_INVALID;

template <typename T>
concept Element = kDataType<T> != v1::DT_INVALID;

// A tensor of numbers or bools, held in the packed form in which it travels.
class Tensor {
 public:
  explicit Tensor(v1::Tensor proto) : proto_(std::move(proto)) {}

  // Elements are in row-major order. The server refuses a count that does not fit the shape.
  template <Element T>
  Tensor(const Shape& shape, std::span<const T> elements) {
    proto_.set_dtype(kDataType<T>);
    proto_.mutable_shape()->Assign(shape.begin(), shape.end());
    proto_.set_data(
        std::string_view(reinterpret_cast<const char*>(elements.data()), elements.size_bytes()));
  }
  template <Element T>
  Tensor(const Shape& shape, const std::vector<T>& elements)
      : Tensor(shape, std::span<const T>(elements)) {}
  template <Element T>
  Tensor(const Shape& shape, std::initializer_list<T> elements)
      : Tensor(shape, std::span<const T>(elements)) {}
  template <Element T>
  static Tensor Scalar(T value) {
    return {{}, {value}};
  }

  v1::DataType dtype() const { return proto_.dtype(); }
  Shape shape() const { return {proto_.shape().begin(), proto_.shape().end()}; }
  const v1::Tensor& proto() const& { return proto_; }
  v1::Tensor proto() && { return std::move(proto_); }

  // Fails unless T is the element type.
  template <Element T>
  absl::StatusOr<std::vector<T>> Elements() const {
    if (dtype() != kDataType<T>) {
      return absl::InvalidArgumentError(absl::StrCat("the tensor is ", v1::DataType_Name(dtype()),
                                                     ", not ", v1::DataType_Name(kDataType<T>)));
    }
    std::vector<T> elements(proto_.data().size() / sizeof(T));
    for (size_t i = 0; i < elements.size(); ++i) {
      T element;
      std::memcpy(&element, proto_.data().data() + i * sizeof(T), sizeof(T));
      elements[i] = element;
    }
    return elements;
  }

 private:
  v1::Tensor proto_;
};

}  // namespace tensorweir::client
