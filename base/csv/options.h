// What the user says about the layout of a CSV file.
#pragma once

#include <optional>

namespace tensorweir::csv {

// Stands for no delimiter, since no cell goes past the end of a line unquoted.
inline constexpr char kNoDelimiter = '\n';

// Settles what a table leaves open. What is not set is worked out, or else asked for.
struct Options {
  std::optional<bool> header;
  std::optional<bool> decimal_comma;
  std::optional<char> delimiter;
  bool skip_empty_rows = false;
};

}  // namespace tensorweir::csv
