#include "base/csv/cells.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"

namespace tensorweir::csv {

std::optional<Value> ParseValue(std::string_view text) {
  if (int64_t integer = 0; absl::SimpleAtoi(text, &integer)) return integer;
  if (uint64_t integer = 0; absl::SimpleAtoi(text, &integer)) return integer;
  if (double real = 0; absl::SimpleAtod(text, &real)) {
    const bool overflowed = std::isinf(real) && !absl::StrContainsIgnoreCase(text, "inf");
    return overflowed ? std::nullopt : std::optional<Value>(real);
  }
  for (const auto& [word, truth] :
       {std::pair("true", true), {"false", false}, {"yes", true}, {"no", false}}) {
    if (absl::EqualsIgnoreCase(text, word)) return truth;
  }
  return std::nullopt;
}

std::optional<std::string> PlainNumber(std::string_view cell, bool decimal_comma) {
  if (!absl::StrContains(cell, decimal_comma ? '.' : ',') && ParseValue(cell))
    return std::string(cell);
  static const LazyRE2 kGroups = {R"([+-]?[1-9]\d{0,2}((,\d{3})+|( \d{3})+|('\d{3})+)(\.\d*)?)"};
  std::string text = absl::StrReplaceAll(cell, {{"\u2212", "-"},
                                                {"\u00a0", " "},
                                                {"\u202f", " "},
                                                {"\u2019", "'"},
                                                {",", decimal_comma ? "." : ","},
                                                {".", decimal_comma ? "," : "."}});
  absl::StripAsciiWhitespace(&text);
  if (RE2::FullMatch(text, *kGroups)) absl::StrReplaceAll({{",", ""}, {" ", ""}, {"'", ""}}, &text);
  return ParseValue(text) ? std::optional(text) : std::nullopt;
}

bool IsNumber(std::string_view cell) { return PlainNumber(cell, false) || PlainNumber(cell, true); }

bool IsData(std::string_view cell) {
  static const LazyRE2 kMissing = {R"((?i)#?n/?a|<na>|nat|null|none|--?|[.?]|#[a-z/0]+[!?])"};
  static const LazyRE2 kWordless = {R"([^\pL#]*\d[^\pL]*)"};
  return IsNumber(cell) || RE2::FullMatch(cell, *kMissing) || RE2::FullMatch(cell, *kWordless);
}

bool HasData(const Record& record) { return std::ranges::any_of(record.cells, IsData); }

}  // namespace tensorweir::csv
