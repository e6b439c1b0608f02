// Accepts and ignores the flags of TensorFlow Serving that have no effect here.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tensorweir {

// Returns their names, without dashes.
std::span<const std::string_view> ForeignFlags();
// Removes those flags from `arguments`, and returns the ones that were there.
std::vector<std::string> TakeForeignFlags(std::vector<char*>& arguments);

}  // namespace tensorweir
