// Data sets, which clients upload and Train steps through.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/training/column.h"

namespace tensorweir {

// A data set's columns have the same number of rows, at least one.
struct Dataset {
  std::map<std::string, Column, std::less<>> columns;
  int64_t rows = 0;
};

// Collects a data set's rows as they arrive.
class DatasetBuilder {
 public:
  absl::Status Append(const std::string& column, Tensor rows);
  // Joins the parts of each column, and empties the builder.
  absl::StatusOr<Dataset> Finish();

 private:
  std::map<std::string, std::vector<Tensor>> parts_;
  std::map<std::string, int64_t> rows_;
};

}  // namespace tensorweir
