// Dense tensors, which runs take and return, and which variables hold.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/tensor/buffer.h"
#include "core/tensor/shape.h"

namespace tensorweir {

struct TensorType {
  DType dtype = DType::kInvalid;
  Dims shape;

  bool operator==(const TensorType&) const = default;
  template <typename Sink>
  friend void AbslStringify(Sink& sink, const TensorType& type) {
    sink.Append(DTypeName(type.dtype) + ShapeString(type.shape));
  }
};

// A tensor has dense row-major elements. Copies share the elements, so only the one who allocated a
// tensor may write to it, before handing it on. Inside a run and in a variable it may be on a
// device, and its elements can be reached only after In(nullptr).
class Tensor {
 public:
  Tensor() = default;  // Makes a null tensor, which converts to false.
  Tensor(TensorType type, std::shared_ptr<Buffer> buffer)
      : type_(std::move(type)), buffer_(std::move(buffer)) {}

  // Checks the type and the shape. Plain elements are uninitialised.
  static absl::StatusOr<Tensor> Allocate(TensorType type, DeviceMemory* memory = nullptr);

  // Allocates whatever the quota, so it is only for tensors no larger than what the caller holds.
  static Tensor AllocateSmall(TensorType type);
  template <typename T>
  static Tensor Of(Dims shape, std::span<const T> elements) {
    Tensor tensor = AllocateSmall({DTypeOf<T>(), std::move(shape)});
    std::ranges::copy(elements, tensor.mutable_elements<T>().begin());
    return tensor;
  }
  template <typename T>
  static Tensor Of(Dims shape, std::initializer_list<T> elements) {
    return Of(std::move(shape), std::span<const T>(elements));
  }
  // These convert to `dtype`, which must be one of kFixedSizeTypes.
  static Tensor Scalar(DType dtype, double value);
  static Tensor Vector(DType dtype, std::span<const int64_t> values);

  explicit operator bool() const { return buffer_ != nullptr; }
  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Dims& shape() const { return type_.shape; }
  int64_t size() const { return NumElements(type_.shape); }
  int64_t byte_size() const { return size() * SizeOf(type_.dtype); }
  const std::shared_ptr<Buffer>& buffer() const { return buffer_; }
  void* data() const { return buffer_->data(); }
  // Returns null if the tensor is on the host.
  DeviceMemory* memory() const { return buffer_ == nullptr ? nullptr : buffer_->memory(); }
  // Returns the same value in `target`. Strings and complex numbers stay on the host, and a null
  // tensor stays null.
  absl::StatusOr<Tensor> In(DeviceMemory* target) const;

  // T must be the element type.
  template <typename T>
  std::span<const T> elements() const {
    return {static_cast<const T*>(data()), static_cast<size_t>(size())};
  }
  template <typename T>
  std::span<T> mutable_elements() {
    return {static_cast<T*>(data()), static_cast<size_t>(size())};
  }
  // Returns the elements' bytes. The type must be one of kFixedSizeTypes.
  std::string_view bytes() const {
    return {static_cast<const char*>(data()), static_cast<size_t>(byte_size())};
  }
  // These convert the elements, which must not be strings.
  Dims ToInts() const;
  double AsDouble(int64_t index = 0) const;

  // Shares the elements, of which `shape` must have as many.
  Tensor Reshaped(Dims shape) const { return {{type_.dtype, std::move(shape)}, buffer_}; }
  absl::StatusOr<Tensor> Clone() const;
  // Calls Buffer::ChargeForText on a finished string tensor. It does nothing for any other, or
  // null.
  absl::Status ChargeForText() const {
    return *this && dtype() == DType::kString ? buffer_->ChargeForText() : absl::OkStatus();
  }

 private:
  TensorType type_;
  std::shared_ptr<Buffer> buffer_;
};

// Works as VisitPlain does, for any of kTensorTypes.
template <typename Visitor>
decltype(auto) VisitElement(DType type, Visitor&& visit) {
  if (type == DType::kString) return visit(std::string());
  return VisitFixedSize(type, visit);
}

}  // namespace tensorweir
