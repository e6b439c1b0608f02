// Collects a column's rows, and moves them to a temporary file once they would take much memory.
#pragma once

#include <optional>

#include "core/training/column.h"

namespace tensorweir {

class ColumnWriter {
 public:
  // A column of strings has one in each row, and so has an empty `row_shape`.
  ColumnWriter(DType dtype, Dims row_shape) : dtype_(dtype), row_shape_(std::move(row_shape)) {}

  // Adds a string, or the bytes of a row of numbers.
  absl::Status Add(std::string_view row);
  // There must be a row.
  absl::StatusOr<Column> Finish() &&;

 private:
  absl::Status Flush();

  const DType dtype_;
  const Dims row_shape_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  std::string pending_;
  std::vector<int64_t> ends_;
  Charge charge_;
  std::shared_ptr<const TemporaryFolder> folder_;
  std::optional<OutputFile> file_;
};

}  // namespace tensorweir
