// Tells numbers and other data from words in the cells of a table.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/cli/formats/records.h"

namespace tensorweir::cli {

// Returns the cell as ParseValue takes it, if it is a value under this decimal mark. The other mark
// may group thousands, and so may spaces and apostrophes.
std::optional<std::string> PlainNumber(std::string_view cell, bool decimal_comma);

// Returns whether the cell is a value under either mark.
bool IsNumber(std::string_view cell);

// Returns whether the cell is a value, what people write where one is missing, or digits without a
// word, as a date or a price is. None of those is plainly the name of a column.
bool IsData(std::string_view cell);
bool HasData(const Record& record);

}  // namespace tensorweir::cli
