// Tells numbers and other data from words in the cells of a table.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/csv/records.h"

namespace tensorweir::csv {

using Value = std::variant<double, int64_t, uint64_t, bool, std::string_view>;

// Parses a number, or true, false, yes or no in any letter case.
std::optional<Value> ParseValue(std::string_view text);

// Returns the cell as ParseValue takes it, if it is a value under this decimal mark. The other mark
// may group thousands, and so may spaces and apostrophes.
std::optional<std::string> PlainNumber(std::string_view cell, bool decimal_comma);

// Returns whether the cell is a value under either mark.
bool IsNumber(std::string_view cell);

// Returns whether the cell is a value, what people write where one is missing, or digits without a
// word, as a date or a price is. None of those is plainly the name of a column.
bool IsData(std::string_view cell);
bool HasData(const Record& record);

}  // namespace tensorweir::csv
