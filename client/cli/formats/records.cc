#include "client/cli/formats/records.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "client/cli/formats/elements.h"

namespace tensorweir::cli {
namespace {

// Stands for no delimiter, since no cell goes past the end of a line unquoted.
constexpr char kNone = '\n';

class Splitter {
 public:
  Splitter(std::string& text, char delimiter) : text_(text), delimiter_(delimiter) {}

  std::vector<Record> Split() {
    std::vector<Record> records;
    for (; at_ < text_.size(); ++line_) {
      Record record{.line = line_};
      if (!records.empty()) record.cells.reserve(records.back().fields);
      for (record.cells.push_back(Cell()); !AtLineEnd(); record.cells.push_back(Cell())) ++at_;
      at_ += text_.compare(at_, 2, "\r\n") == 0 ? 2 : 1;
      record.fields = record.cells.size();
      while (!record.cells.empty() && record.cells.back().empty()) record.cells.pop_back();
      if (!record.cells.empty()) records.push_back(std::move(record));
    }
    return records;
  }

  // The line of a quote that is never closed, or 0.
  int64_t open_quote() const { return open_quote_; }

 private:
  bool AtLineEnd() const { return at_ == text_.size() || text_[at_] == '\n' || text_[at_] == '\r'; }

  std::string_view Cell() {
    while (text_[at_] == ' ' || (text_[at_] == '\t' && delimiter_ != '\t')) ++at_;
    const size_t first = at_;
    size_t end = first;
    if (text_[at_] == '"') {
      open_quote_ = line_;
      for (++at_; at_ < text_.size(); text_[end++] = text_[at_++]) {
        if (text_[at_] == '\n') ++line_;
        if (text_[at_] != '"') continue;
        if (text_[++at_] != '"') {
          open_quote_ = 0;
          break;
        }
      }
    }
    const size_t quoted_end = end;
    while (!AtLineEnd() && text_[at_] != delimiter_) text_[end++] = text_[at_++];
    while (end > quoted_end && absl::ascii_isspace(text_[end - 1])) --end;
    return std::string_view(text_).substr(first, end - first);
  }

  std::string& text_;
  const char delimiter_;
  size_t at_ = 0;
  int64_t line_ = 1;
  int64_t open_quote_ = 0;
};

char FindDelimiter(const std::string& text) {
  std::string_view sample = std::string_view(text).substr(0, 1 << 18);
  if (sample.size() < text.size()) sample = sample.substr(0, sample.find_last_of("\r\n"));
  // The comma is last, and needs a clear lead, because it is also a decimal mark.
  char best = kNone;
  int64_t best_rows = 0;
  for (const char delimiter : {'\t', ';', '|', ','}) {
    std::string copy(sample);
    const std::vector<Record> records = Splitter(copy, delimiter).Split();
    const int64_t rows =
        std::ranges::count_if(records, [](const Record& r) { return r.fields > 1; });
    // Titles may outnumber the rows of a small table, but do not end it.
    const bool usual = rows * 2 > std::ssize(records) || (rows > 0 && records.back().fields > 1);
    if (usual && rows >= 2 * best_rows + (best == kNone ? 0 : 1)) {
      best = delimiter;
      best_rows = rows;
    }
  }
  if (best != kNone) return best;
  std::string copy(sample);
  const bool spaced = std::ranges::any_of(Splitter(copy, ' ').Split(), [](const Record& record) {
    return record.cells.size() > 1 && std::ranges::all_of(record.cells, [](auto cell) {
             return ParseValue(cell).has_value();
           });
  });
  return spaced ? ' ' : kNone;
}

}  // namespace

absl::StatusOr<std::vector<Record>> SplitRecords(std::string& text) {
  char delimiter = 0;
  if (absl::StartsWithIgnoreCase(text, "sep=") && text.find_first_of("\r\n") == 5) {
    delimiter = text[4];
    text.erase(0, 5);
  } else {
    delimiter = FindDelimiter(text);
  }
  Splitter splitter(text, delimiter);
  std::vector<Record> records = splitter.Split();
  if (splitter.open_quote() != 0)
    return Invalid("the quote that opens on line ", splitter.open_quote(), " is never closed");
  return records;
}

}  // namespace tensorweir::cli
