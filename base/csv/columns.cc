#include "base/csv/columns.h"

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"

namespace tensorweir::csv {
namespace {

absl::StatusOr<int64_t> FindColumn(std::string_view wanted, const std::vector<std::string>& names,
                                   int64_t count) {
  wanted = absl::StripAsciiWhitespace(wanted);
  std::vector<int64_t> found;
  for (const bool exactly : {true, false}) {
    for (int64_t i = 0; i < std::ssize(names); ++i) {
      if (exactly ? names[i] == wanted : absl::EqualsIgnoreCase(names[i], wanted))
        found.push_back(i);
    }
    if (found.size() == 1) return found[0];
    if (!found.empty()) {
      return InvalidArgument("columns ", found[0] + 1, " and ", found[1] + 1, " are both called ",
                             Quote(wanted), "; choose one by its number");
    }
  }
  if (int64_t number = 0; absl::SimpleAtoi(wanted, &number) && number >= 1 && number <= count)
    return number - 1;
  std::string known = count > 0 ? absl::StrCat("numbered from 1 to ", count) : "";
  if (!names.empty()) {
    constexpr size_t kMostShown = 20;
    absl::StrAppend(
        &known, known.empty() ? "" : " and ", "called ",
        AsText(absl::StrJoin(std::span(names).first(std::min(names.size(), kMostShown)), ", ")),
        names.size() > kMostShown ? ", ..." : "");
  }
  return absl::NotFoundError(absl::StrCat("there is no column ", Quote(wanted),
                                          known.empty() ? "" : "; the columns are ", known));
}

}  // namespace

absl::StatusOr<std::vector<int64_t>> FindColumns(std::string_view list,
                                                 const std::vector<std::string>& names,
                                                 int64_t count) {
  // A name may itself have commas or dots.
  const absl::StatusOr<int64_t> only = FindColumn(list, names, count);
  if (only.ok()) return std::vector{*only};
  if (!absl::IsNotFound(only.status())) return only.status();
  std::vector<int64_t> columns;
  for (std::string_view item : absl::StrSplit(list, ',')) {
    const std::vector<std::string_view> ends = absl::StrSplit(item, absl::MaxSplits("..", 1));
    if (ends.size() == 2 && count == 0)
      return InvalidArgument("the columns have no order, so name each one instead of ",
                             Quote(item));
    ASSIGN_OR_RETURN(const int64_t first, FindColumn(ends.front(), names, count));
    ASSIGN_OR_RETURN(const int64_t last, FindColumn(ends.back(), names, count));
    // With columns called 0, 1 and 2, the range 1..3 would start at a name and end at a number.
    if (int64_t from = 0, to = 0; absl::SimpleAtoi(ends.front(), &from) &&
                                  absl::SimpleAtoi(ends.back(), &to) &&
                                  (from - 1 == first) != (to - 1 == last))
      return InvalidArgument("one end of ", Quote(item),
                             " is a column's name, and the other a number");
    if (first > last) return InvalidArgument("the range ", Quote(item), " runs backwards");
    for (int64_t column = first; column <= last; ++column) columns.push_back(column);
  }
  return columns;
}

}  // namespace tensorweir::csv
