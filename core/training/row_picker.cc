#include "core/training/row_picker.h"

#include "core/ops/support/dims.h"
#include "core/ops/support/host_tensor.h"

namespace tensorweir {

void RowPicker::MoveTo(Evaluator& evaluator) {
  const DeviceInfo device = evaluator.device();
  if (column_.size() == 0 || column_.byte_size() > device.memory_bytes / 4) return;
  // Training goes on from the host if the device has no room.
  if (absl::StatusOr<Tensor> moved = column_.In(device.memory); moved.ok()) {
    column_ = *std::move(moved);
    evaluator_ = &evaluator;
  }
}

absl::StatusOr<Tensor> RowPicker::Pick(std::span<const int64_t> rows) {
  ASSIGN_OR_RETURN(Tensor batch, Tensor::Allocate({column_.dtype(),
                                                   WithSize(column_.shape(), 0, std::ssize(rows))},
                                                  column_.memory()));
  if (column_.memory() != nullptr) return PickOnDevice(rows, std::move(batch));
  const int64_t width = column_.size() / column_.shape()[0];
  for (int64_t i = 0; i < std::ssize(rows); ++i)
    CopyElements(column_, rows[i] * width, batch, i * width, width);
  return batch;
}

absl::StatusOr<Tensor> RowPicker::PickOnDevice(std::span<const int64_t> rows, Tensor batch) {
  const int64_t count = std::ssize(rows);
  if (count != gathered_rows_) {
    const auto table = [&](int64_t height) {
      return View{column_.dtype(), Layout::Dense({1, height, batch.size() / count})};
    };
    const ir::Call call{ir::Gather(),
                        {table(column_.shape()[0]), {DType::kInt64, Layout::Dense({count})}},
                        {table(count)}};
    ASSIGN_OR_RETURN(gather_, evaluator_->Bind(call));
    gathered_rows_ = count;
  }
  ASSIGN_OR_RETURN(const Tensor indices, Tensor::Of({count}, rows).In(column_.memory()));
  void* const args[] = {column_.data(), indices.data(), batch.data()};
  RETURN_IF_ERROR(gather_->Run(args, {}));
  return batch;
}

}  // namespace tensorweir
