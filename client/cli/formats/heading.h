// Tells the titles and the header at the top of a table from its rows.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/formats/records.h"

namespace tensorweir::cli {

struct Heading {
  size_t rows = 0;  // How many it takes, titles included.
  size_t titles = 0;
  std::vector<std::string> names;  // One for each column, or none.
  // If it is not OK, the header may as well be data. It says how to settle that.
  absl::Status doubt;
};

// One of the rows fits `width`. A line counts as a title only if it is above a header, or cannot be
// a row of the table. `has_header` is what the user said.
absl::StatusOr<Heading> FindHeading(std::span<const Record> rows, size_t width,
                                    std::optional<bool> has_header);

}  // namespace tensorweir::cli
