#include "core/training/row_picker.h"

#include "core/ops/support/dims.h"

namespace tensorweir {

void RowPicker::MoveTo(Evaluator& evaluator) {
  const DeviceInfo device = evaluator.device();
  const Tensor& whole = column_.value();
  if (!whole || whole.size() == 0 || whole.byte_size() > device.memory_bytes / 4) return;
  // Training goes on from the host if the device has no room.
  if (absl::StatusOr<Tensor> moved = whole.In(device.memory); moved.ok()) {
    on_device_ = *std::move(moved);
    evaluator_ = &evaluator;
  }
}

absl::StatusOr<Tensor> RowPicker::Pick(std::span<const int64_t> rows) {
  return on_device_.memory() != nullptr ? PickOnDevice(rows) : column_.Pick(rows);
}

absl::StatusOr<Tensor> RowPicker::PickOnDevice(std::span<const int64_t> rows) {
  const int64_t count = std::ssize(rows);
  ASSIGN_OR_RETURN(Tensor batch,
                   Tensor::Allocate({on_device_.dtype(), WithSize(on_device_.shape(), 0, count)},
                                    on_device_.memory()));
  if (count != gathered_rows_) {
    const auto table = [&](int64_t height) {
      return View{batch.dtype(), Layout::Dense({1, height, batch.size() / count})};
    };
    const ir::Call call{ir::Gather(),
                        {table(column_.rows()), {DType::kInt64, Layout::Dense({count})}},
                        {table(count)}};
    ASSIGN_OR_RETURN(gather_, evaluator_->Bind(call));
    gathered_rows_ = count;
  }
  ASSIGN_OR_RETURN(const Tensor indices, Tensor::Of({count}, rows).In(on_device_.memory()));
  void* const args[] = {on_device_.data(), indices.data(), batch.data()};
  RETURN_IF_ERROR(gather_->Run(args, {}));
  return batch;
}

}  // namespace tensorweir
