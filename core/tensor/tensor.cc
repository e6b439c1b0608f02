#include "core/tensor/tensor.h"

#include "base/errors.h"

namespace tensorweir {
absl::StatusOr<Tensor> Tensor::Allocate(TensorType type, DeviceMemory* memory) {
  if (!kTensorTypes.contains(type.dtype)) {
    return Unimplemented("tensors of ", type.dtype, " are not supported");
  }
  RETURN_IF_ERROR(CheckShape(type.dtype, type.shape));
  const int64_t size = NumElements(type.shape);
  ASSIGN_OR_RETURN(auto buffer, type.dtype == DType::kString
                                    ? Buffer::AllocateStrings(size)
                                    : Buffer::Allocate(size * SizeOf(type.dtype), memory));
  return Tensor(std::move(type), std::move(buffer));
}

Tensor Tensor::AllocateSmall(TensorType type) {
  const Account::Overdraft overdraft;
  return Allocate(std::move(type)).value();
}

absl::StatusOr<Tensor> Tensor::In(DeviceMemory* target) const {
  if (memory() == target || !kPlainTypes.contains(dtype())) return *this;
  ASSIGN_OR_RETURN(auto copy, buffer_->CopyIn(target, byte_size()));
  return Tensor(type_, std::move(copy));
}

Tensor Tensor::Scalar(DType dtype, double value) {
  return VisitFixedSize(dtype, [&]<typename T>(T) { return Of<T>({}, {Convert<T>(value)}); });
}

Tensor Tensor::Vector(DType dtype, std::span<const int64_t> values) {
  Tensor tensor = AllocateSmall({dtype, {static_cast<int64_t>(values.size())}});
  VisitFixedSize(dtype, [&]<typename T>(T) {
    std::ranges::transform(values, tensor.mutable_elements<T>().begin(), Convert<T, int64_t>);
  });
  return tensor;
}

Dims Tensor::ToInts() const {
  Dims result(size());
  VisitFixedSize(dtype(), [&]<typename T>(T) {
    std::ranges::transform(elements<T>(), result.begin(), Convert<int64_t, T>);
  });
  return result;
}

double Tensor::AsDouble(int64_t index) const {
  return VisitFixedSize(dtype(),
                        [&]<typename T>(T) { return Convert<double>(elements<T>()[index]); });
}

absl::StatusOr<Tensor> Tensor::Clone() const {
  ASSIGN_OR_RETURN(Tensor copy, Allocate(type_));
  VisitElement(dtype(), [&]<typename T>(const T&) {
    std::ranges::copy(elements<T>(), copy.mutable_elements<T>().begin());
  });
  return copy;
}

}  // namespace tensorweir
