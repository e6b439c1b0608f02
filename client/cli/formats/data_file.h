// The interface that CSV, JSON and .npy files share, and the choice of their columns.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/formats/elements.h"

namespace tensorweir::cli {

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

// Returns positions among `count` columns. `list` has names, numbers from 1, and ranges FIRST..LAST
// of either, with commas between them. Letter case matters only where names differ by nothing else.
// A name wins over a number.
absl::StatusOr<std::vector<int64_t>> FindColumns(std::string_view list,
                                                 const std::vector<std::string>& names,
                                                 int64_t count);

// Does DataFile::Read for a file that is one tensor. A single column becomes a vector.
absl::StatusOr<Tensor> TakeColumns(const Tensor& tensor, std::string_view columns,
                                   v1::DataType dtype);

}  // namespace tensorweir::cli
