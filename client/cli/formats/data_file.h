#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/formats/elements.h"

namespace tensorweir::cli {

// What a tensor that is read has to be.
struct Needed {
  v1::DataType dtype = v1::DT_INVALID;
  std::optional<Shape> shape;  // If its rank is known.
};

// A parsed file, from which tensors can be taken.
class DataFile {
 public:
  virtual ~DataFile() = default;

  // The names of its columns, if it has any.
  virtual std::vector<std::string> names() const { return {}; }
  // `columns` is as for FindColumns. Empty means the whole file. The result has the needed type,
  // but the file's own shape.
  virtual absl::StatusOr<Tensor> Read(std::string_view columns, const Needed& needed) const = 0;
};

// Positions among `count` columns. `list` has names, numbers from 1, and ranges FIRST..LAST of
// either, with commas between them. Letter case matters only where names differ by nothing else. A
// name wins over a number.
absl::StatusOr<std::vector<int64_t>> FindColumns(std::string_view list,
                                                 const std::vector<std::string>& names,
                                                 int64_t count);

// DataFile::Read for a file that is one tensor. A single column becomes a vector.
absl::StatusOr<Tensor> TakeColumns(const Tensor& tensor, std::string_view columns,
                                   v1::DataType dtype);

}  // namespace tensorweir::cli
