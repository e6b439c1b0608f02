#include "base/csv/delimiter.h"

#include <algorithm>
#include <span>

#include "absl/strings/match.h"
#include "base/csv/cells.h"
#include "base/csv/records.h"
#include "base/errors.h"

namespace tensorweir::csv {
namespace {

// The start of a text, split in one way.
struct Sample {
  Sample(std::string_view whole, char delimiter) : text(whole.substr(0, size_t{1} << 18)) {
    if (text.size() < whole.size()) text.resize(std::min(text.find_last_of("\r\n"), text.size()));
    // The wrong delimiter upsets quotes, and so does the sample's end. The rows before still count.
    SplitRecords(text, delimiter, rows).IgnoreError();
    width = UsualWidth(rows);
  }

  std::string text;
  std::vector<Record> rows;
  Width width;
};

// Returns the delimiter as --delimiter spells it.
std::string Spelling(char delimiter) {
  return delimiter == '\t' ? "tab" : delimiter == ' ' ? "space" : Quote({&delimiter, 1});
}

// How many rows speak for the delimiter.
int64_t Support(const Sample& sample, char delimiter) {
  if (sample.width.rows == 0) return 0;
  const Record& last = sample.rows.back();
  if (delimiter == ' ') {
    // Sentences have spaces too, so these must be between numbers and quoted cells.
    const auto is_number = [](auto cell) { return !cell.ends_with(',') && IsNumber(cell); };
    const auto is_table_row = [&](const Record& row) {
      return row.fields > 1 &&
             std::ranges::count_if(row.cells, is_number) + row.quoted >= row.fields;
    };
    if (std::ranges::none_of(sample.rows, is_table_row)) return 0;
  }
  // Titles may outnumber the rows of a small table, but do not end it.
  const bool is_usual = 2 * sample.width.rows > std::ssize(sample.rows) ||
                        (last.fields == sample.width.fields && HasData(last));
  return is_usual ? sample.width.rows : 0;
}

bool CommasAreInNumbers(const Sample& sample) {
  return std::ranges::all_of(sample.rows, [](const Record& row) {
    return !HasData(row) || std::ranges::all_of(row.cells, [](std::string_view cell) {
      return !absl::StrContains(cell, ',') || IsNumber(cell);
    });
  });
}

absl::StatusOr<char> BestDelimiter(std::string_view text) {
  char best = kNoDelimiter;
  char rival = kNoDelimiter;
  int64_t most = 0;
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    const int64_t support = Support(Sample(text, delimiter), delimiter);
    if (support > most) {
      best = delimiter;
      rival = kNoDelimiter;
      most = support;
    } else if (support == most && most > 0 && delimiter != ' ') {
      if (delimiter != ',' || !CommasAreInNumbers(Sample(text, best))) rival = delimiter;
    } else if (support == most && best == ',' && CommasAreInNumbers(Sample(text, ' '))) {
      rival = delimiter;
    }
  }
  if (rival == kNoDelimiter) return best;
  return InvalidArgument("its rows may be split by ", Spelling(best), " or by ", Spelling(rival),
                         "; pass --delimiter with one of them");
}

// A comma or a space may be a part of the numbers in a single column.
absl::StatusOr<Delimiter> CheckForOneColumn(std::string_view text, char delimiter,
                                            const Options& options) {
  const Sample whole(text, kNoDelimiter);
  const auto is_number = [&](const Record& row) {
    return options.decimal_comma ? PlainNumber(row[0], *options.decimal_comma).has_value()
                                 : IsNumber(row[0]);
  };
  const auto is_split = [&](const Record& row) {
    return row.quoted == 0 && absl::StrContains(row[0], delimiter);
  };
  const auto first = std::ranges::find_if(whole.rows, is_number);
  const std::span body(first, whole.rows.end());
  const auto example = std::ranges::find_if(body, is_split);
  const bool has_heading = first != whole.rows.begin();
  const auto is_whole = [&](const Record& row) {
    return is_number(row) || (!is_split(row) && IsData(row[0])) || row.cells.empty();
  };
  if (example == body.end() || !std::ranges::all_of(body, is_whole) ||
      (has_heading && is_split(first[-1])))
    return Delimiter{delimiter};
  const Sample split(text, delimiter);
  if (split.width.fields > 2 && !has_heading) return Delimiter{delimiter};
  if ((delimiter == ',' && options.decimal_comma.value_or(false)) ||
      (has_heading && !std::ranges::all_of(body, is_split)))
    return Delimiter();
  absl::Status doubt = InvalidArgument(
      "line ", example->line, ", ", Quote((*example)[0]), ", may be one number or several; pass ",
      delimiter == ',' && !options.decimal_comma ? "--decimal_comma" : "--delimiter none",
      " for one, or --delimiter ", Spelling(delimiter), " for several");
  if (has_heading) return doubt;
  return Delimiter{delimiter, doubt};
}

}  // namespace

absl::StatusOr<Delimiter> FindDelimiter(std::string& text, const Options& options) {
  if (absl::StartsWithIgnoreCase(text, "sep=") && text.find_first_of("\r\n") == 5) {
    const char named = text[4];
    text.erase(0, 5);
    return Delimiter{options.delimiter.value_or(named)};
  }
  if (options.delimiter) return Delimiter{*options.delimiter};
  ASSIGN_OR_RETURN(const char best, BestDelimiter(text));
  if (best != ',' && best != ' ') return Delimiter{best};
  return CheckForOneColumn(text, best, options);
}

}  // namespace tensorweir::csv
