#include "client/cpp/tensor.h"

#include <algorithm>

#include "absl/strings/str_join.h"

namespace tensorweir::client {

int ElementSize(v1::DataType dtype) {
  switch (dtype) {
    case v1::DT_BOOL:
    case v1::DT_INT8:
    case v1::DT_UINT8:
      return 1;
    case v1::DT_HALF:
    case v1::DT_BFLOAT16:
    case v1::DT_INT16:
    case v1::DT_UINT16:
      return 2;
    case v1::DT_FLOAT:
    case v1::DT_INT32:
    case v1::DT_UINT32:
      return 4;
    case v1::DT_DOUBLE:
    case v1::DT_INT64:
    case v1::DT_UINT64:
      return 8;
    default:
      return 0;
  }
}

std::string ShapeText(const Shape& shape) {
  const auto format = [](std::string* text, int64_t size) {
    absl::StrAppend(text, size == -1 ? "?" : absl::StrCat(size));
  };
  return absl::StrCat("[", absl::StrJoin(shape, ", ", format), "]");
}

absl::Status RaggedError(const Shape& index, int64_t expected, int64_t actual) {
  const auto describe = [](int64_t size) {
    return size < 0 ? "a single element" : absl::StrCat("a list of ", size);
  };
  return absl::InvalidArgumentError(absl::StrCat("the lists are ragged: expected ",
                                                 describe(expected), " at ", ShapeText(index),
                                                 ", but found ", describe(actual)));
}

Tensor::Tensor(const Shape& shape, const std::vector<std::string>& elements) {
  proto_.set_dtype(v1::DT_STRING);
  proto_.mutable_shape()->Assign(shape.begin(), shape.end());
  proto_.mutable_blobs()->Assign(elements.begin(), elements.end());
}

absl::StatusOr<int64_t> Tensor::Size() const {
  if (dtype() == v1::DT_COMPLEX64 || dtype() == v1::DT_COMPLEX128) {
    return absl::UnimplementedError(
        "this client has no complex tensors; use the ops Real, Imag and Complex");
  }
  int64_t needed = std::ranges::count(proto_.shape(), 0) > 0 ? 0 : 1;
  for (int64_t size : proto_.shape()) {
    if (size < 0 || __builtin_mul_overflow(needed, size, &needed))
      return absl::InvalidArgumentError(absl::StrCat("no tensor has shape ", ShapeText(shape())));
  }
  const int64_t bytes = std::ssize(proto_.data());
  const int width = ElementSize(dtype());
  if (bytes > 0 && (width == 0 || bytes % width != 0)) {
    return absl::InvalidArgumentError(
        absl::StrCat(bytes, " packed bytes cannot be elements of ", v1::DataType_Name(dtype())));
  }
  const std::vector<int64_t> lists = {
      proto_.values_size(),  proto_.ints_size(),  proto_.uints_size(),          proto_.bools_size(),
      proto_.strings_size(), proto_.blobs_size(), bytes > 0 ? bytes / width : 0};
  if (std::ssize(lists) - std::ranges::count(lists, 0) > 1)
    return absl::InvalidArgumentError("the elements must be in one list, but are in several");
  if (const int64_t actual = std::ranges::max(lists); actual != needed) {
    return absl::InvalidArgumentError(absl::StrCat("shape ", ShapeText(shape()), " needs ", needed,
                                                   " elements, but there are ", actual));
  }
  return needed;
}

absl::StatusOr<std::vector<std::string>> Tensor::Strings() const {
  if (dtype() != v1::DT_STRING) {
    return absl::InvalidArgumentError(
        absl::StrCat("the tensor is ", v1::DataType_Name(dtype()), ", not DT_STRING"));
  }
  const auto& list = proto_.blobs().empty() ? proto_.strings() : proto_.blobs();
  return std::vector<std::string>(list.begin(), list.end());
}

}  // namespace tensorweir::client
