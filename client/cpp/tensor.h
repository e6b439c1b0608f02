// The client's tensor, which wraps the message that travels to and from a server.
#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "tensorweir/v1/tensor.pb.h"

namespace tensorweir::client {

// A Shape has the size of each dimension. Where a graph declares one, -1 is a size that may vary.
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

// Returns the bytes per packed element, or zero for a type that cannot be packed, such as
// DT_STRING.
int ElementSize(v1::DataType dtype);

// Formats a shape, as in "[?, 3]".
std::string ShapeText(const Shape& shape);

// Holds an element, or a list of Nested. It is the argument of Tensor::Of.
template <typename T>
struct Nested {
  // NOLINTBEGIN(google-explicit-constructor)
  Nested(T value) : element(std::move(value)) {}
  Nested(const char* text)
    requires std::is_same_v<T, std::string>
      : element(text) {}
  Nested(std::initializer_list<Nested> list) : items(list) {}
  template <typename Item>
  Nested(const std::vector<Item>& list) {
    for (const auto& item : list) items.push_back(item);
  }
  // NOLINTEND(google-explicit-constructor)

  std::optional<T> element;
  std::vector<Nested> items;
};

// Returns the error for the item at `index` of nested lists. A size of -1 stands for a single
// element.
absl::Status RaggedError(const Shape& index, int64_t expected, int64_t actual);

// Holds a tensor in the form in which it travels: packed, unless it has strings.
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
  // A string is any bytes.
  Tensor(const Shape& shape, const std::vector<std::string>& elements);
  static Tensor Scalar(std::string_view text) { return {{}, std::vector{std::string(text)}}; }

  // Makes a tensor of nested braces or vectors, as in Of<float>({{1, 2}, {3, 4}}). Fails if they
  // are ragged.
  template <typename T>
    requires Element<T> || std::is_same_v<T, std::string>
  static absl::StatusOr<Tensor> Of(const Nested<T>& lists) {
    Shape shape;
    for (const Nested<T>* list = &lists; !list->element; list = list->items.data()) {
      shape.push_back(std::ssize(list->items));
      if (list->items.empty()) break;
    }
    Shape index;
    // std::vector<bool> has no bytes to copy.
    std::vector<std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>> elements;
    RETURN_IF_ERROR(Flatten(lists, shape, index, elements));
    Tensor tensor(shape, elements);
    if (std::is_same_v<T, bool>) tensor.proto_.set_dtype(v1::DT_BOOL);
    return tensor;
  }

  v1::DataType dtype() const { return proto_.dtype(); }
  Shape shape() const { return {proto_.shape().begin(), proto_.shape().end()}; }
  const v1::Tensor& proto() const& { return proto_; }
  v1::Tensor proto() && { return std::move(proto_); }

  // Returns the number of elements. Fails if that is not what the shape needs.
  absl::StatusOr<int64_t> Size() const;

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
  // Fails unless it holds strings.
  absl::StatusOr<std::vector<std::string>> Strings() const;

 private:
  template <typename T, typename Stored>
  static absl::Status Flatten(const Nested<T>& item, const Shape& shape, Shape& index,
                              std::vector<Stored>& elements) {
    const int64_t expected = index.size() < shape.size() ? shape[index.size()] : -1;
    const int64_t actual = item.element ? -1 : std::ssize(item.items);
    if (actual != expected) return RaggedError(index, expected, actual);
    if (item.element) elements.push_back(*item.element);
    for (int64_t i = 0; i < actual; ++i) {
      index.push_back(i);
      RETURN_IF_ERROR(Flatten(item.items[i], shape, index, elements));
      index.pop_back();
    }
    return absl::OkStatus();
  }

  v1::Tensor proto_;
};

}  // namespace tensorweir::client
