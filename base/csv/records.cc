#include "base/csv/records.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/csv/options.h"
#include "base/errors.h"

// Tracing slows a parse even while it is off.
#define BOOST_PARSER_DISABLE_TRACE
#include "boost/parser/parser.hpp"

namespace tensorweir::csv {
namespace {

namespace bp = boost::parser;

// Takes a cell with its quotes. What they stand for is shorter, so it fits in the same place.
std::string_view Unquote(std::string_view cell, std::string& text) {
  cell = cell.substr(1, cell.size() - 2);
  if (cell.find('"') == std::string_view::npos) return cell;
  const std::string plain = absl::StrReplaceAll(cell, {{"\"\"", "\""}});
  std::ranges::copy(plain, text.begin() + (cell.data() - text.data()));
  return cell.substr(0, plain.size());
}

}  // namespace

absl::Status SplitRecords(std::string& text, char delimiter, std::vector<Record>& records,
                          Position* position) {
  int64_t line = position == nullptr ? 1 : position->line;
  Record record{.line = line};
  const auto add_bare = [&](auto& context) {
    record.cells.push_back(absl::StripAsciiWhitespace(bp::_attr(context)));
  };
  const auto add_quoted = [&](auto& context) {
    line += std::ranges::count(bp::_attr(context), '\n');
    ++record.quoted;
    record.starts_quoted |= record.cells.empty();
    record.cells.push_back(Unquote(bp::_attr(context), text));
  };

  // This is RFC 4180, with spaces around cells and any kind of line end. Python on Windows doubles
  // the carriage return.
  const auto blank = bp::lit(' ') | '\t';
  const auto separator = bp::lit(delimiter == kNoDelimiter ? '\0' : delimiter);
  const auto line_end = (-bp::lit('\r') >> "\r\n") | "\r\n" | '\n' | '\r' | bp::eoi;
  const auto quoted = bp::string_view['"' >> *(bp::lit("\"\"") | (bp::char_ - '"')) >> '"'];
  const auto bare = bp::string_view[*(bp::char_ - separator - '\n' - '\r')];
  const auto indent = *(bp::lit(' ') | (blank - separator));
  const auto cell =
      indent >> ((quoted[add_quoted] >> *(blank - separator)) | (!bp::lit('"') >> bare[add_bare]));
  const auto row = bp::omit[(cell % separator) >> line_end];

  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at != end; record.line = ++line) {
    if (!bp::prefix_parse(at, end, row)) {
      return InvalidArgument(
          "a quote in the row on line ", record.line,
          " is never closed, or has text after it; inside quotes, write \"\" for one");
    }
    if (position != nullptr) *position = {static_cast<size_t>(at - text.data()), line + 1};
    record.fields = record.cells.size();
    while (!record.cells.empty() && record.cells.back().empty()) record.cells.pop_back();
    if (delimiter == ' ') record.fields = std::max(record.cells.size(), record.quoted);
    if (record.cells.empty() && record.quoted == 0) {
      record.empty_line = record.line;
      if (record.fields > 1) record.empty_cells_line = record.line;
    } else {
      records.push_back(std::exchange(record, {}));
      record.cells.reserve(records.back().fields);
    }
  }
  return absl::OkStatus();
}

Width UsualWidth(const std::vector<Record>& records) {
  std::map<size_t, int64_t> counts;
  for (const Record& record : records) ++counts[record.fields];
  Width usual;
  // Of two widths that are equally common, the narrower is that of titles.
  for (const auto& [fields, rows] : counts) {
    if (fields > 1 && rows >= usual.rows) usual = {fields, rows};
  }
  return usual;
}

}  // namespace tensorweir::csv
