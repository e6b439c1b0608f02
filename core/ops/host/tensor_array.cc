#include "core/ops/host/tensor_array.h"

#include "core/ops/support/containers.h"
#include "core/ops/support/host_tensor.h"
#include "core/ops/support/op.h"

namespace tensorweir {

absl::Status TensorArray::Resize(int64_t size) {
  RETURN_IF_ERROR(CheckContainerSize(size));
  slots_.resize(size);
  return absl::OkStatus();
}

absl::Status TensorArray::CheckType(DType dtype) const {
  REQUIRE(dtype == options_.dtype, "the TensorArray holds ", options_.dtype, ", not ", dtype);
  return absl::OkStatus();
}

absl::Status TensorArray::Narrow(const PartialShape& shape) {
  ASSIGN_OR_RETURN(options_.element_shape, MergeShapes(options_.element_shape, shape));
  return absl::OkStatus();
}

absl::Status TensorArray::Write(HostCall& call, int64_t index, const Tensor& value) {
  if (options_.grows && index >= size()) RETURN_IF_ERROR(Resize(index + 1));
  REQUIRE(index >= 0 && index < size(), "index ", index, " is outside a TensorArray of ", size(),
          " elements");
  RETURN_IF_ERROR(CheckType(value.dtype()));
  REQUIRE(options_.element_shape.IsCompatible(value.shape()), "a TensorArray of shape ",
          options_.element_shape, " cannot hold ", value.type());
  if (options_.same_shapes) options_.element_shape = value.shape();
  Slot& slot = slots_[index];
  REQUIRE(!slot.read && (order_ > 0 || !slot.shape), "element ", index, " has been ",
          slot.read ? "read" : "written", " already");
  REQUIRE(!slot.shape || slot.shape == value.shape(), "element ", index, " has shape ",
          ShapeString(*slot.shape), ", but its gradient is ", value.type());
  has_added_ |= static_cast<bool>(slot.value);
  ASSIGN_OR_RETURN(slot.value, slot.value ? call.Add(slot.value, value) : value);
  slot.shape = value.shape();
  return absl::OkStatus();
}

absl::StatusOr<Tensor> TensorArray::Read(int64_t index) {
  REQUIRE(index >= 0 && index < size(), "index ", index, " is outside a TensorArray of ", size(),
          " elements");
  Slot& slot = slots_[index];
  REQUIRE(!slot.read || !options_.clear_after_read, "element ", index,
          " was cleared when it was read; set 'clear_after_read' to false");
  slot.read = true;
  if (slot.value) return options_.clear_after_read ? std::exchange(slot.value, {}) : slot.value;
  REQUIRE(slot.shape || options_.element_shape.is_known(), "element ", index,
          " was never written, and its shape is known only to be ", options_.element_shape);
  return Zeros({options_.dtype, slot.shape.value_or(options_.element_shape.dims())});
}

absl::StatusOr<std::shared_ptr<TensorArray>> TensorArray::Gradient(const std::string& source,
                                                                   const Dims& leading) {
  constexpr int kMaxOrder = 32;
  REQUIRE(
      !has_added_ && order_ < kMaxOrder,
      "a TensorArray in which writes were added up has no gradient, nor has a derivative of order ",
      kMaxOrder);
  options_.grows = false;
  std::shared_ptr<TensorArray>& gradient = gradients_[source];
  if (gradient != nullptr) return gradient;
  gradient = std::make_shared<TensorArray>(
      Options{.dtype = options_.dtype, .same_shapes = options_.same_shapes});
  if (options_.element_shape.has_rank())
    gradient->options_.element_shape = Join(leading, options_.element_shape.dims());
  gradient->order_ = order_ + 1;
  for (const Slot& slot : slots_)
    gradient->slots_.push_back(
        {.shape = slot.shape ? std::optional(Join(leading, *slot.shape)) : std::nullopt});
  return gradient;
}

}  // namespace tensorweir
