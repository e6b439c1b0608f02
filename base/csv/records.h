// Splits delimited text into rows and cells.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tensorweir::csv {

struct Record {
  int64_t line = 0;
  // The cells lack their quotes and the space around them, and end with the last that is not empty.
  std::vector<std::string_view> cells;
  size_t fields = 0;  // This count includes the empty cells at the end.
  size_t quoted = 0;  // This many of the fields were in quotes.
  bool starts_quoted = false;
  // These are the lines of the last empty row just above this one, and of the last such row that
  // has delimiters. Each is 0 if there is none.
  int64_t empty_line = 0;
  int64_t empty_cells_line = 0;

  std::string_view operator[](size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
  bool Fits(size_t width) const { return cells.size() <= width && width <= fields; }
};

// Says how much of a text has been split: so many bytes, after which comes this line.
struct Position {
  size_t bytes = 0;
  int64_t line = 1;
};

// Appends the rows that have text or quotes to `records`. Quotes are undone within `text`, into
// which the cells point. A delimiter of ' ' stands for any run of spaces. After a failure,
// `records` has the rows before it. If there is a `position`, the text starts on its line, and it
// is moved past those rows.
absl::Status SplitRecords(std::string& text, char delimiter, std::vector<Record>& records,
                          Position* position = nullptr);

struct Width {
  size_t fields = 1;
  int64_t rows = 0;
};
// Returns the most common number of fields above one, and how many rows have it.
Width UsualWidth(const std::vector<Record>& records);

}  // namespace tensorweir::csv
