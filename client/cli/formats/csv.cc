#include "client/cli/formats/csv.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/cli/formats/records.h"
#include "re2/re2.h"

namespace tensorweir::cli {
namespace {

// The number in `cell` under one decimal mark. The other mark may group thousands, and so may
// spaces and apostrophes.
std::optional<Value> ParseNumber(std::string_view cell, bool decimal_comma) {
  if (!absl::StrContains(cell, decimal_comma ? '.' : ',')) {
    if (std::optional<Value> value = ParseValue(cell)) return value;
  }
  static const LazyRE2 kGroups = {R"([+-]?[1-9]\d{0,2}((,\d{3})+|( \d{3})+|('\d{3})+)(\.\d*)?)"};
  std::string text = absl::StrReplaceAll(cell, {{"\u2212", "-"},
                                                {"\u00a0", " "},
                                                {"\u202f", " "},
                                                {"\u2019", "'"},
                                                {",", decimal_comma ? "." : ","},
                                                {".", decimal_comma ? "," : "."}});
  absl::StripAsciiWhitespace(&text);
  if (RE2::FullMatch(text, *kGroups)) absl::StrReplaceAll({{",", ""}, {" ", ""}, {"'", ""}}, &text);
  return ParseValue(text);
}

// A number, or what people write where one is missing. Neither is the name of a column.
bool IsData(std::string_view cell) {
  static const LazyRE2 kMissing = {R"((?i)#?n/?a|null|none|-+|\?)"};
  // "No" is a common heading for a row's number.
  if (absl::EqualsIgnoreCase(cell, "no")) return false;
  return ParseNumber(cell, false) || ParseNumber(cell, true) || RE2::FullMatch(cell, *kMissing);
}

bool HasData(const Record& record) { return std::ranges::any_of(record.cells, IsData); }

// Whether it has the names 0, 1, 2... that pandas gives to columns that have none.
bool CountsFromZero(std::span<const std::string_view> cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != absl::StrCat(i)) return false;
  }
  return !cells.empty();
}

// Whether a first row that has numbers may still be a header, to judge by the second.
bool MayBeHeader(const Record& first, const Record& second) {
  for (size_t i = 0; i < first.cells.size(); ++i) {
    if (!first[i].empty() && !IsData(first[i]) && !ParseValue(first[i]) && ParseValue(second[i]))
      return true;
  }
  return first.cells.size() > 2 && CountsFromZero(first.cells) &&
         std::ranges::any_of(second.cells, [](auto cell) { return absl::StrContains(cell, '.'); });
}

class Table : public DataFile {
 public:
  Table(std::string text, const CsvOptions& options) : text_(std::move(text)), options_(options) {}

  absl::Status Parse() {
    ASSIGN_OR_RETURN(rows_, SplitRecords(text_));
    if (rows_.empty()) return Invalid("it has no rows");
    std::map<size_t, int64_t> widths;
    for (const Record& row : rows_) ++widths[row.cells.size()];
    // Of two widths that are equally common, the narrower is that of titles.
    width_ = std::ranges::max_element(widths.rbegin(), widths.rend(), {}, [](const auto& entry) {
               return entry.second;
             })->first;
    if (width_ == 1 && rows_.back().cells.size() > 1) width_ = rows_.back().cells.size();
    std::erase_if(rows_, [&](const Record& row) {
      return row[0].starts_with('#') && !IsData(row[0]) && row.cells.size() < width_;
    });
    RETURN_IF_ERROR(TakeHeader());
    if (rows_.empty()) return Invalid("it has a header, but no rows under it");
    RETURN_IF_ERROR(CheckRows());
    SkipLeadingColumns();
    FindDecimalMark();
    return absl::OkStatus();
  }

  std::vector<std::string> names() const override { return names_; }

  absl::StatusOr<Tensor> Read(std::string_view columns, v1::DataType dtype) const override {
    const auto count = static_cast<int64_t>(width_ - skipped_);
    if (header_is_guess_ && (columns.empty() || FindColumns(columns, {}, count).ok())) {
      return Invalid("line ", header_line_,
                     " may be a header or data; choose columns by name, or pass --header or "
                     "--no_header");
    }
    std::vector<int64_t> chosen(count);
    std::iota(chosen.begin(), chosen.end(), 0);
    if (!columns.empty()) {
      ASSIGN_OR_RETURN(chosen, FindColumns(columns, names_, count));
    }
    TensorBuilder builder(dtype);
    for (const Record& row : rows_) {
      for (int64_t column : chosen) {
        const std::string_view cell = row[skipped_ + column];
        RETURN_IF_ERROR(dtype == v1::DT_STRING ? builder.Add(cell) : AddNumber(cell, builder))
                .SetPrepend()
            << "line " << row.line << ", column "
            << (names_.empty() ? absl::StrCat(column + 1) : Quote(names_[column])) << ": ";
      }
    }
    return std::move(builder).Finish(chosen.size() == 1
                                         ? Shape{std::ssize(rows_)}
                                         : Shape{std::ssize(rows_), std::ssize(chosen)});
  }

 private:
  // Leaves only data in `rows_`.
  absl::Status TakeHeader() {
    auto first =
        std::ranges::find_if(rows_, [&](const Record& row) { return row.cells.size() >= width_; });
    const auto data = std::ranges::find_if(rows_, HasData);
    // In a single column a title looks like a header, so the header is the last text above numbers.
    constexpr int kMostTitles = 4;
    if (width_ == 1 && data != rows_.end() && data > first && data - first <= kMostTitles)
      first = data - 1;
    const bool is_last = first + 1 == rows_.end();
    const bool has_data = HasData(*first);
    const bool has_index =
        (*first)[0].empty() && !is_last && CountsFromZero(std::span(first->cells).subspan(1));
    if (!options_.header && has_data && !has_index && !is_last && MayBeHeader(first[0], first[1])) {
      return Invalid("line ", first->line,
                     " may be a header or data; pass --header or --no_header");
    }
    if (!options_.header.value_or(!has_data || has_index)) {
      // A short row of numbers is not a title, and is left for CheckRows to refuse.
      rows_.erase(rows_.begin(), std::min(first, data));
      return absl::OkStatus();
    }
    header_line_ = first->line;
    header_is_guess_ = !options_.header && !is_last && !HasData(first[1]);
    names_.assign(first->cells.begin(), first->cells.end());
    // NumPy writes a header as a comment.
    if (names_[0].starts_with("# ")) names_[0].erase(0, 2);
    if (names_[0] == "#" && !is_last && first[1].fields < names_.size())
      names_.erase(names_.begin());
    width_ = names_.size();
    rows_.erase(rows_.begin(), first + 1);
    return absl::OkStatus();
  }

  absl::Status CheckRows() const {
    for (const Record& row : rows_) {
      if (row.cells.size() > width_ || row.fields < width_) {
        return Invalid("line ", row.line, " has ", row.cells.size(), " fields, starting with ",
                       Quote(row[0]), ", but the table has ", width_, " columns");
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
    const auto is_empty = [&](const Record& row) { return row[skipped_].empty(); };
    while (names_.empty() ? std::ranges::all_of(rows_, is_empty) : names_[skipped_].empty()) {
      if (skipped_ + 1 == width_) break;
      ++skipped_;
    }
    if (!names_.empty()) names_.erase(names_.begin(), names_.begin() + skipped_);
  }

  // Cells that are numbers under only one mark decide for the others, such as 1,234.
  void FindDecimalMark() {
    decimal_comma_ = options_.decimal_comma;
    if (decimal_comma_) return;
    bool any_comma = false;
    bool needs_comma = false;
    for (const Record& row : rows_) {
      for (std::string_view cell : row.cells) {
        if (!absl::StrContains(cell, ',')) continue;
        const bool as_comma = ParseNumber(cell, true).has_value();
        any_comma |= as_comma;
        needs_comma |= as_comma && !ParseNumber(cell, false);
      }
    }
    const bool needs_point = !any_comma || std::ranges::any_of(rows_, [](const Record& row) {
      return std::ranges::any_of(row.cells, [](std::string_view cell) {
        return ParseNumber(cell, false) && !ParseNumber(cell, true);
      });
    });
    if (needs_comma != needs_point) decimal_comma_ = needs_comma;
  }

  absl::Status AddNumber(std::string_view cell, TensorBuilder& builder) const {
    std::optional<Value> number = ParseNumber(cell, decimal_comma_.value_or(false));
    if (!decimal_comma_ && cell.find_first_of(".,") != std::string_view::npos) {
      const std::optional<Value> other = ParseNumber(cell, true);
      if (number && other) {
        return Invalid(Quote(cell), " may be ", ValueText(*number), " or ", ValueText(*other),
                       "; pass --decimal_point or --decimal_comma");
      }
      if (other) number = other;
    }
    if (!number && ParseValue(cell))
      return Invalid("expected a decimal comma, but found ", Quote(cell));
    return builder.Add(number.value_or(cell));
  }

  std::string text_;
  const CsvOptions options_;
  std::vector<Record> rows_;
  size_t width_ = 0;
  size_t skipped_ = 0;
  std::vector<std::string> names_;
  int64_t header_line_ = 0;
  bool header_is_guess_ = false;  // Text above more text.
  std::optional<bool> decimal_comma_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<DataFile>> ParseCsv(std::string text, const CsvOptions& options) {
  auto table = std::make_unique<Table>(std::move(text), options);
  RETURN_IF_ERROR(table->Parse());
  return table;
}

}  // namespace tensorweir::cli
