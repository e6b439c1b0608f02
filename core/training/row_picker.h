// Gathers the rows of a training batch, on the host or on a device.
#pragma once

#include <memory>
#include <span>

#include "core/device/evaluator.h"
#include "core/training/column.h"

namespace tensorweir {

// Makes batches of one column of a data set.
class RowPicker {
 public:
  explicit RowPicker(Column column) : column_(std::move(column)) {}

  // From now on, picks rows on this device, which keeps a copy for as long as the column lasts. A
  // column that would take too much of the device's memory, or that is on the disk, stays there.
  void MoveTo(Evaluator& evaluator);

  absl::StatusOr<Tensor> Pick(std::span<const int64_t> rows);

 private:
  absl::StatusOr<Tensor> PickOnDevice(std::span<const int64_t> rows);

  Column column_;
  Tensor on_device_;
  Evaluator* evaluator_ = nullptr;
  std::unique_ptr<ir::Kernel> gather_;
  int64_t gathered_rows_ = 0;  // `gather_` was bound for this many rows.
};

}  // namespace tensorweir
