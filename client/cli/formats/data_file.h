// The interface that CSV, JSON and .npy files share.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/csv/columns.h"
#include "client/cli/formats/elements.h"

namespace tensorweir::cli {

using csv::FindColumns;

// Says what a tensor that is read has to be.
struct Needed {
  v1::DataType dtype = v1::DT_INVALID;
  std::optional<Shape> shape;  // It is set if the rank is known.
};

// Holds a parsed file, from which tensors can be taken.
class DataFile {
 public:
  virtual ~DataFile() = default;

  // Returns the names of its columns, if it has any.
  virtual std::vector<std::string> names() const { return {}; }
  // `columns` is as for FindColumns. Empty means the whole file. The result has the needed type,
  // but the file's own shape.
  virtual absl::StatusOr<Tensor> Read(std::string_view columns, const Needed& needed) const = 0;
};

// Does DataFile::Read for a file that is one tensor. A single column becomes a vector.
absl::StatusOr<Tensor> TakeColumns(const Tensor& tensor, std::string_view columns,
                                   v1::DataType dtype);

}  // namespace tensorweir::cli
