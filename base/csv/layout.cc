#include "base/csv/layout.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/csv/cells.h"
#include "base/errors.h"
#include "re2/re2.h"

namespace tensorweir::csv {
namespace {

// Cells that are numbers under only one mark decide for the others, such as 1,234.
std::optional<bool> HasDecimalComma(std::span<const Record> rows, char delimiter) {
  const auto any_cell = [&](const auto& test) {
    return std::ranges::any_of(
        rows, [&](const Record& row) { return std::ranges::any_of(row.cells, test); });
  };
  const auto has_comma = [](std::string_view cell) {
    return absl::StrContains(cell, ',') && PlainNumber(cell, true);
  };
  // Semicolons separate cells where the comma is the decimal mark, and 1.234 is over a thousand.
  if (delimiter != ';' && !any_cell(has_comma)) return false;
  const auto needs = [&](bool comma) {
    return any_cell([=](std::string_view cell) {
      return cell.find_first_of(".,") != std::string_view::npos && PlainNumber(cell, comma) &&
             !PlainNumber(cell, !comma);
    });
  };
  const bool needs_comma = needs(true);
  // Between commas, a quoted "1,2" is as likely a list, and says nothing of other cells.
  if (needs_comma == needs(false) || (needs_comma && delimiter == ',')) return std::nullopt;
  return needs_comma;
}

}  // namespace

absl::StatusOr<Layout> Layout::Find(std::vector<Record>& rows, char delimiter,
                                    const Options& options, bool starts_with_header) {
  if (options.skip_empty_rows)
    std::erase_if(rows, [](const Record& row) { return row.cells.empty(); });
  if (rows.empty()) return InvalidArgument("it has no rows");
  Layout layout;
  // Delimiters at the end of every row make no column.
  const size_t fields = UsualWidth(rows).fields;
  for (const Record& row : rows) {
    if (row.fields == fields) layout.width_ = std::max(layout.width_, row.cells.size());
  }
  ASSIGN_OR_RETURN(layout.heading_, starts_with_header
                                        ? HeaderOnTop(rows, layout.width_)
                                        : FindHeading(rows, layout.width_, options.header));
  rows.erase(rows.begin(), rows.begin() + layout.heading_.rows);
  if (rows.empty()) return InvalidArgument("it has a header, but no rows under it");
  layout.SkipLeadingColumns(rows);
  layout.decimal_comma_ =
      options.decimal_comma ? options.decimal_comma : HasDecimalComma(rows, delimiter);
  return layout;
}

// Skips a margin of empty columns, and the unnamed row labels that pandas and R write first.
void Layout::SkipLeadingColumns(std::span<const Record> rows) {
  std::vector<std::string>& names = heading_.names;
  const auto is_empty = [&](const Record& row) { return row[skipped_].empty(); };
  while (names.empty() ? std::ranges::all_of(rows, is_empty) : names[skipped_].empty()) {
    if (skipped_ + 1 == width_) break;
    ++skipped_;
  }
  if (!names.empty()) names.erase(names.begin(), names.begin() + skipped_);
}

std::string Layout::Place(const Record& row, int64_t column) const {
  return absl::StrCat(
      "line ", row.line, ", column ",
      heading_.names.empty() ? absl::StrCat(column + 1) : Quote(heading_.names[column]));
}

absl::Status Layout::CheckFits(const Record& row) const {
  if (row.Fits(width_)) return absl::OkStatus();
  return InvalidArgument("line ", row.line, " has ", row.fields, " fields, starting with ",
                         Quote(row[0]), ", but the table has ", width_, " columns",
                         row.fields == 1 ? "; for a single column, pass --delimiter none" : "");
}

absl::Status Layout::CheckIsNoSummary(const Record& last) const {
  static const LazyRE2 kSummary = {"(?i)(grand )?(total|sum)s?:?"};
  if (width_ == 1 || !RE2::FullMatch(last[0], *kSummary)) return absl::OkStatus();
  return InvalidArgument("line ", last.line, " starts with ", Quote(last[0]),
                         ", so it seems to be a summary and not data; remove it");
}

absl::StatusOr<std::string> Layout::Number(std::string_view cell) const {
  if (std::ranges::all_of(cell, absl::ascii_isdigit)) return std::string(cell);
  std::optional<std::string> number = PlainNumber(cell, decimal_comma_.value_or(false));
  if (!decimal_comma_ && cell.find_first_of(".,") != std::string_view::npos) {
    const std::optional<std::string> other = PlainNumber(cell, true);
    if (number && other) {
      return InvalidArgument(Quote(cell), " may be ", *number, " or ", *other,
                             "; pass --decimal_point or --decimal_comma");
    }
    if (other) number = other;
  }
  if (!number && ParseValue(cell))
    return InvalidArgument("expected a decimal comma, but found ", Quote(cell));
  return number.value_or(std::string(cell));
}

}  // namespace tensorweir::csv
