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
  size_t quoted = 0;  // How many of those were in quotes.
  bool starts_quoted = false;
  // Of the empty rows just above it, the line of one, and of one that has delimiters. Or else 0.
  int64_t empty_line = 0;
  int64_t empty_cells_line = 0;

  std::string_view operator[](size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
  bool Fits(size_t width) const { return cells.size() <= width && width <= fields; }
};

// The rows that have text or quotes. Quotes are undone within `text`, into which the cells point. A
// delimiter of ' ' stands for any run of spaces. After a failure, `records` has the rows before it.
absl::Status SplitRecords(std::string& text, char delimiter, std::vector<Record>& records);

struct Width {
  size_t fields = 1;
  int64_t rows = 0;
};
// The most common number of fields above one, and how many rows have it.
Width UsualWidth(const std::vector<Record>& records);

}  // namespace tensorweir::cli
