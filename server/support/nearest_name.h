// What somebody probably meant by a name that is unknown.
#pragma once

#include <span>
#include <string_view>

namespace tensorweir {

// The one of `known` that the fewest edits make of `typed`, letter case aside. Empty if `known` is.
std::string_view NearestName(std::string_view typed, std::span<const std::string_view> known);

}  // namespace tensorweir
