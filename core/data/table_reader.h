// Reads the rows of a CSV file or of JSON Lines one at a time, in memory that does not grow with
// the file.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/csv/options.h"
#include "base/files/file.h"

namespace tensorweir {

class TableReader {
 public:
  virtual ~TableReader() = default;

  // Returns the positions of the columns in a list, which is as for csv::FindColumns.
  virtual absl::StatusOr<std::vector<int64_t>> FindColumns(std::string_view list) const = 0;

  // Moves to the next row that is not empty, and returns whether there is one.
  virtual absl::StatusOr<bool> Next() = 0;
  // These four are about a cell of that row.
  virtual absl::StatusOr<std::string_view> Cell(int64_t column) const = 0;
  virtual bool IsMissing(int64_t column) const = 0;
  // Returns the cell as csv::ParseValue takes it, if it is a number.
  virtual absl::StatusOr<std::string> Number(int64_t column) const = 0;
  // Returns "line N, column NAME", for a message.
  virtual std::string Place(int64_t column) const = 0;
};

// `wanted` are the lists that FindColumns will be given. A row that has those names is the header.
absl::StatusOr<std::unique_ptr<TableReader>> OpenCsv(InputFile file, const csv::Options& options,
                                                     std::span<const std::string> wanted);
absl::StatusOr<std::unique_ptr<TableReader>> OpenJsonLines(InputFile file);

}  // namespace tensorweir
