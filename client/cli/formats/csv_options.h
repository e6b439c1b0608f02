#pragma once

#include <optional>

namespace tensorweir::cli {

// Settles what a table leaves open. What is not set is worked out, or else asked for.
struct CsvOptions {
  std::optional<bool> header;
  std::optional<bool> decimal_comma;
};

}  // namespace tensorweir::cli
