// TensorFlow Serving's flags that mean nothing here.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tensorweir {

// Without dashes.
std::span<const std::string_view> ForeignFlags();
// Takes them out of `arguments`, and returns those that were there.
std::vector<std::string> TakeForeignFlags(std::vector<char*>& arguments);

}  // namespace tensorweir
