// Splits delimited text into rows and cells.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tensorweir::cli {

struct Record {
  int64_t line = 0;
  // Without quotes or the space around them, up to the last that is not empty.
  std::vector<std::string_view> cells;
  size_t fields = 0;  // With the empty ones at the end.

  std::string_view operator[](size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
};

// The rows that are not empty. The delimiter is the tab, semicolon, bar or comma that the rows
// share, the one that a first line "sep=X" names, or else spaces between numbers. Quotes are undone
// within `text`, into which the cells point.
absl::StatusOr<std::vector<Record>> SplitRecords(std::string& text);

}  // namespace tensorweir::cli
