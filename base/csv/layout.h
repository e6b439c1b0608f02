// Works out where a table's header, rows and columns are, and how it writes numbers.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/csv/heading.h"
#include "base/csv/options.h"

namespace tensorweir::csv {

class Layout {
 public:
  // `rows` are the table's first ones, or all. Those of the heading are taken out of them. With
  // `starts_with_header`, the caller has found the header, and has left nothing above it.
  static absl::StatusOr<Layout> Find(std::vector<Record>& rows, char delimiter,
                                     const Options& options, bool starts_with_header = false);

  // Its names are those of the columns that count.
  const Heading& heading() const { return heading_; }
  // The first counts a margin and the labels of rows too, and the second does not.
  size_t width() const { return width_; }
  int64_t columns() const { return static_cast<int64_t>(width_ - skipped_); }

  std::string_view Cell(const Record& row, int64_t column) const { return row[skipped_ + column]; }
  // Returns "line N, column NAME", for a message.
  std::string Place(const Record& row, int64_t column) const;

  absl::Status CheckFits(const Record& row) const;
  // Refuses a last row that adds up the others.
  absl::Status CheckIsNoSummary(const Record& last) const;
  // Returns the cell as ParseValue takes it, or as it is if it is no number.
  absl::StatusOr<std::string> Number(std::string_view cell) const;

 private:
  void SkipLeadingColumns(std::span<const Record> rows);

  Heading heading_;
  size_t width_ = 1;
  size_t skipped_ = 0;
  std::optional<bool> decimal_comma_;
};

}  // namespace tensorweir::csv
