// Suggests the name that somebody probably meant by a misspelled one.
#pragma once

#include <span>
#include <string_view>

namespace tensorweir {

// Returns the name in `known` with the least edit distance from `typed`, ignoring letter case.
// Returns "" if `known` is empty.
std::string_view NearestName(std::string_view typed, std::span<const std::string_view> known);

}  // namespace tensorweir
