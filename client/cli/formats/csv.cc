#include "client/cli/formats/csv.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "client/cli/formats/cells.h"
#include "client/cli/formats/delimiter.h"
#include "client/cli/formats/heading.h"
#include "client/cli/formats/records.h"
#include "re2/re2.h"

namespace tensorweir::cli {
namespace {

class Table : public DataFile {
 public:
  Table(std::string text, const CsvOptions& options) : text_(std::move(text)), options_(options) {}

  absl::Status Parse() {
    ASSIGN_OR_RETURN(delimiter_, FindDelimiter(text_, options_));
    RETURN_IF_ERROR(SplitRecords(text_, delimiter_.letter, rows_));
    if (options_.skip_empty_rows)
      std::erase_if(rows_, [](const Record& row) { return row.cells.empty(); });
    if (rows_.empty()) return Invalid("it has no rows");
    // Delimiters at the end of every row make no column.
    const size_t fields = UsualWidth(rows_).fields;
    for (const Record& row : rows_) {
      if (row.fields == fields) width_ = std::max(width_, row.cells.size());
    }
    ASSIGN_OR_RETURN(heading_, FindHeading(rows_, width_, options_.header));
    rows_.erase(rows_.begin(), rows_.begin() + heading_.rows);
    if (rows_.empty()) return Invalid("it has a header, but no rows under it");
    RETURN_IF_ERROR(CheckRows());
    SkipLeadingColumns();
    FindDecimalMark();
    return absl::OkStatus();
  }

  std::vector<std::string> names() const override { return heading_.names; }

  absl::StatusOr<Tensor> Read(std::string_view columns, const Needed& needed) const override {
    const std::vector<std::string>& names = heading_.names;
    const auto count = static_cast<int64_t>(width_ - skipped_);
    std::vector<int64_t> chosen(count);
    std::iota(chosen.begin(), chosen.end(), 0);
    if (!columns.empty()) {
      ASSIGN_OR_RETURN(chosen, FindColumns(columns, names, count));
    }
    RETURN_IF_ERROR(CheckDoubts(columns, chosen, needed));
    TensorBuilder builder(needed.dtype);
    for (const Record& row : rows_) {
      for (int64_t column : chosen) {
        const std::string_view cell = row[skipped_ + column];
        RETURN_IF_ERROR(needed.dtype == v1::DT_STRING ? builder.Add(cell)
                                                      : AddNumber(cell, builder))
                .SetPrepend()
            << "line " << row.line << ", column "
            << (names.empty() ? absl::StrCat(column + 1) : Quote(names[column])) << ": ";
      }
    }
    return std::move(builder).Finish(chosen.size() == 1
                                         ? Shape{std::ssize(rows_)}
                                         : Shape{std::ssize(rows_), std::ssize(chosen)});
  }

 private:
  // What is asked for may settle what the file leaves open.
  absl::Status CheckDoubts(std::string_view columns, const std::vector<int64_t>& chosen,
                           const Needed& needed) const {
    const bool needs_pairs = needed.shape && needed.shape->size() > 1 && needed.shape->back() == 2;
    if (columns.empty() ? !needs_pairs : std::ranges::max(chosen) == 0)
      RETURN_IF_ERROR(delimiter_.doubt);
    if (columns.empty() || FindColumns(columns, {}, width_ - skipped_).ok())
      RETURN_IF_ERROR(heading_.doubt);
    if (needed.dtype == v1::DT_STRING && width_ == 1 && heading_.titles > 0) {
      return Invalid("the lines above line ", rows_[0].line,
                     " may be titles or rows; remove the titles, or pass --no_header");
    }
    return absl::OkStatus();
  }

  absl::Status CheckRows() const {
    for (const Record& row : rows_) {
      if (!row.Fits(width_)) {
        return Invalid("line ", row.line, " has ", row.fields, " fields, starting with ",
                       Quote(row[0]), ", but the table has ", width_, " columns",
                       row.fields == 1 ? "; for a single column, pass --delimiter none" : "");
      }
      // That is how pandas and spreadsheets write a row whose values are all missing.
      const int64_t empty_line = width_ == 1 ? row.empty_line : row.empty_cells_line;
      const bool is_inside = &row != &rows_[0] || !heading_.names.empty();
      if (empty_line > 0 && is_inside && !options_.skip_empty_rows) {
        return Invalid("line ", empty_line,
                       " is empty, and may be a row of missing values; fill it "
                       "in, or pass --skip_empty_rows");
      }
    }
    if (const Record& last = rows_.back();
        width_ > 1 && RE2::FullMatch(last[0], "(?i)(grand )?(total|sum)s?:?")) {
      return Invalid("line ", last.line, " starts with ", Quote(last[0]),
                     ", so it seems to be a summary and not data; remove it");
    }
    return absl::OkStatus();
  }

  // Skips a margin of empty columns, and the unnamed row labels that pandas and R write first.
  void SkipLeadingColumns() {
    std::vector<std::string>& names = heading_.names;
    const auto is_empty = [&](const Record& row) { return row[skipped_].empty(); };
    while (names.empty() ? std::ranges::all_of(rows_, is_empty) : names[skipped_].empty()) {
      if (skipped_ + 1 == width_) break;
      ++skipped_;
    }
    if (!names.empty()) names.erase(names.begin(), names.begin() + skipped_);
  }

  // Cells that are numbers under only one mark decide for the others, such as 1,234.
  void FindDecimalMark() {
    decimal_comma_ = options_.decimal_comma;
    if (decimal_comma_) return;
    const auto any_cell = [&](const auto& test) {
      return std::ranges::any_of(
          rows_, [&](const Record& row) { return std::ranges::any_of(row.cells, test); });
    };
    const auto has_comma = [](std::string_view cell) {
      return absl::StrContains(cell, ',') && PlainNumber(cell, true);
    };
    // Semicolons separate cells where the comma is the decimal mark, and 1.234 is over a thousand.
    if (delimiter_.letter != ';' && !any_cell(has_comma)) {
      decimal_comma_ = false;
      return;
    }
    const auto needs = [&](bool comma) {
      return any_cell([=](std::string_view cell) {
        return cell.find_first_of(".,") != std::string_view::npos && PlainNumber(cell, comma) &&
               !PlainNumber(cell, !comma);
      });
    };
    const bool needs_comma = needs(true);
    // Between commas, a quoted "1,2" is as likely a list, and says nothing of other cells.
    if (needs_comma != needs(false) && !(needs_comma && delimiter_.letter == ','))
      decimal_comma_ = needs_comma;
  }

  absl::Status AddNumber(std::string_view cell, TensorBuilder& builder) const {
    if (std::ranges::all_of(cell, absl::ascii_isdigit)) return builder.Add(cell);
    std::optional<std::string> number = PlainNumber(cell, decimal_comma_.value_or(false));
    if (!decimal_comma_ && cell.find_first_of(".,") != std::string_view::npos) {
      const std::optional<std::string> other = PlainNumber(cell, true);
      if (number && other) {
        return Invalid(Quote(cell), " may be ", *number, " or ", *other,
                       "; pass --decimal_point or --decimal_comma");
      }
      if (other) number = other;
    }
    if (!number && ParseValue(cell))
      return Invalid("expected a decimal comma, but found ", Quote(cell));
    return builder.Add(number ? std::string_view(*number) : cell);
  }

  std::string text_;
  const CsvOptions options_;
  Delimiter delimiter_;
  Heading heading_;
  std::vector<Record> rows_;
  size_t width_ = 1;
  size_t skipped_ = 0;
  std::optional<bool> decimal_comma_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<DataFile>> ParseCsv(std::string text, const CsvOptions& options) {
  auto table = std::make_unique<Table>(std::move(text), options);
  RETURN_IF_ERROR(table->Parse());
  return table;
}

}  // namespace tensorweir::cli
