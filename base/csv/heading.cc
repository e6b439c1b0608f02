#include "base/csv/heading.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/csv/cells.h"
#include "base/errors.h"
#include "re2/re2.h"

namespace tensorweir::csv {
namespace {

bool IsComment(const Record& row) { return row[0] == "#" || row[0].starts_with("# "); }

// Whether the cell is a word, and the one under it is not.
bool IsNameAbove(std::string_view cell, std::string_view below) {
  // "No" is a common heading for a row's number.
  if (absl::EqualsIgnoreCase(cell, "no")) return RE2::FullMatch(below, R"(\d+\.?)");
  return !cell.empty() && !IsData(cell) && IsData(below);
}

// Whether it has the names 0, 1, 2... that pandas gives to columns that have none.
bool CountsFromZero(std::span<const std::string_view> cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != absl::StrCat(i)) return false;
  }
  return !cells.empty();
}

bool IsPlainHeader(const Record& row, const Record& next) {
  if (!row.cells.empty() && row[0].empty() && CountsFromZero(std::span(row.cells).subspan(1)))
    return true;
  bool names_data = false;
  for (size_t i = 0; i < row.cells.size(); ++i) {
    const bool is_name = IsNameAbove(row[i], next[i]);
    if (!is_name && IsData(row[i])) return false;
    names_data |= is_name;
  }
  return names_data;
}

// Whether a row that is no plain header differs from the next as a header would. Its numbers may be
// years, wavelengths or the positions of the columns.
bool MayBeHeader(const Record& row, const Record& next) {
  if (!HasData(row) || row.quoted > next.quoted) return !row.cells.empty();
  static const LazyRE2 kYearOrDate = {
      R"((1[89]|2[01])\d\d([-/.]\d\d?([-/]\d\d?)?)?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?)"};
  static const LazyRE2 kWhole = {R"([+-]?\d+)"};
  std::vector<double> numbers;
  bool are_dates = true;
  bool are_whole_above_fractions = true;
  for (size_t i = 0; i < row.cells.size(); ++i) {
    if (IsNameAbove(row[i], next[i])) return true;
    if (!IsData(row[i])) continue;
    are_dates &= RE2::FullMatch(row[i], *kYearOrDate) && !RE2::FullMatch(next[i], *kYearOrDate);
    are_whole_above_fractions &=
        RE2::FullMatch(row[i], *kWhole) && !RE2::FullMatch(next[i], *kWhole);
    if (double number = 0; absl::SimpleAtod(row[i], &number)) numbers.push_back(number);
  }
  const bool are_ordered =
      numbers.size() > 1 &&
      (std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end() ||
       std::ranges::adjacent_find(numbers, std::less_equal()) == numbers.end());
  return are_dates || (are_ordered && (!IsData(row[0]) || are_whole_above_fractions)) ||
         (CountsFromZero(row.cells) && (row.cells.size() > 1 || are_whole_above_fractions));
}

class HeadingFinder {
 public:
  HeadingFinder(std::span<const Record> rows, size_t width, std::optional<bool> has_header)
      : rows_(rows), width_(width), has_header_(has_header) {}

  absl::StatusOr<Heading> Find() const {
    const size_t top = FindTop();
    const Record& row = rows_[top];
    const Record* above = top > 0 && row.empty_line == 0 ? &rows_[top - 1] : nullptr;
    if (has_header_ == false) return WithoutHeader(top);
    // R quotes its names and its labels of rows, and has no name for the labels.
    const bool lacks_a_name = above != nullptr && above->fields + 1 == width_ && !IsComment(*above);
    if (lacks_a_name && above->quoted == above->fields && row.starts_quoted && !IsHeader(top))
      return WithHeader(top - 1);
    if (const std::optional<size_t> header = FindPlainHeader()) return WithHeader(*header);
    // NumPy writes a header as a comment, so with spaces it has one more field.
    if (above != nullptr && (*above)[0] == "#" && above->fields == width_ + 1)
      return WithHeader(top - 1);
    if (lacks_a_name && HasData(row) && !HasData(*above)) {
      if (has_header_) return WithHeader(top - 1);
      return InvalidArgument(
          "line ", above->line,
          " has one field less than the rows under it. If it is a "
          "title, leave an empty line under it; if it names the columns after a first "
          "one of labels, pass --header");
    }
    // Above more text, a short line may be a row that lacks a delimiter.
    if (above != nullptr && !above->Fits(width_) && !IsComment(*above) && !HasData(row))
      return Heading();
    const bool is_last = top + 1 == rows_.size();
    const bool may_be_header = is_last ? !HasData(row) : MayBeHeader(row, rows_[top + 1]);
    if (has_header_ && !may_be_header && above != nullptr && above->Fits(width_))
      return WithHeader(top - 1);
    if (!has_header_ && !may_be_header) return WithoutHeader(top);
    Heading heading = WithHeader(top);
    if (!has_header_ && !is_last) {
      heading.doubt =
          InvalidArgument("line ", row.line,
                          " may be a header or data; choose columns by name, "
                          "or pass --header or --no_header",
                          HasData(row) ? "" : ". If it is a title, leave an empty line under it");
    }
    return heading;
  }

  Heading WithHeader(size_t i) const {
    // A number above it is more likely in a damaged row than in a title.
    if (std::ranges::any_of(rows_.first(i), [](const Record& row) { return IsNumber(row[0]); }))
      return {};
    const Record& row = rows_[i];
    Heading heading{.rows = i + 1, .titles = i, .names = {row.cells.begin(), row.cells.end()}};
    std::vector<std::string>& names = heading.names;
    if (row.fields < width_) names.insert(names.begin(), "");
    if (names.size() > width_) names.erase(names.begin());
    names.resize(width_);
    if (names[0].starts_with("# ")) names[0].erase(0, 2);
    return heading;
  }

 private:
  // A spreadsheet gives a title as many delimiters as the table has.
  bool IsPaddedTitle(const Record& row) const {
    const auto is_filled = [](std::string_view cell) { return !cell.empty(); };
    return row.cells.size() < width_ && std::ranges::count_if(row.cells, is_filled) == 1 &&
           !HasData(row);
  }

  // The first row that has the table's shape.
  size_t FindTop() const {
    const auto fits = [&](const Record& row) { return row.Fits(width_); };
    const auto top = std::ranges::find_if(
        rows_, [&](const Record& row) { return fits(row) && !IsPaddedTitle(row); });
    return (top != rows_.end() ? top : std::ranges::find_if(rows_, fits)) - rows_.begin();
  }

  bool IsHeader(size_t i) const {
    return i + 1 < rows_.size() && rows_[i].Fits(width_) && !IsPaddedTitle(rows_[i]) &&
           IsPlainHeader(rows_[i], rows_[i + 1]);
  }

  // A title that has the shape of a row must be set apart from the header by an empty line.
  std::optional<size_t> FindPlainHeader() const {
    bool needs_gap = false;
    for (size_t i = 0; i < rows_.size(); ++i) {
      const Record& row = rows_[i];
      if (row.empty_line > 0 || row.cells.empty()) needs_gap = false;
      if (row.cells.empty()) continue;
      if (IsHeader(i)) return needs_gap ? std::nullopt : std::optional(i);
      if (IsData(row[0]) || (row.cells.size() == width_ && HasData(row))) break;
      needs_gap |= row.Fits(width_) && !IsPaddedTitle(row) && !IsComment(row);
    }
    return std::nullopt;
  }

  // What is not passed over here is read, or refused, as a row.
  Heading WithoutHeader(size_t top) const {
    const bool starts_with_data = IsData(rows_[top][0]);
    const auto is_title = [&](const Record& row) {
      if (IsComment(row) && !row.Fits(width_)) return true;
      return starts_with_data && !HasData(row) &&
             (row.cells.size() < width_ || rows_[top].empty_line > 0);
    };
    const size_t titles = std::ranges::find_if_not(rows_.first(top), is_title) - rows_.begin();
    return {.rows = titles, .titles = titles};
  }

  const std::span<const Record> rows_;
  const size_t width_;
  const std::optional<bool> has_header_;
};

}  // namespace

absl::StatusOr<Heading> FindHeading(std::span<const Record> rows, size_t width,
                                    std::optional<bool> has_header) {
  return HeadingFinder(rows, width, has_header).Find();
}

Heading HeaderOnTop(std::span<const Record> rows, size_t width) {
  return HeadingFinder(rows, width, true).WithHeader(0);
}

}  // namespace tensorweir::csv
