#pragma once

#include <string>
#include <vector>

namespace tensorweir {

// Takes TensorFlow Serving's flags that mean nothing here out of `arguments`, and returns their
// names.
std::vector<std::string> TakeForeignFlags(std::vector<char*>& arguments);

}  // namespace tensorweir
