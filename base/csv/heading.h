// Tells the titles and the header at the top of a table from its rows.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/csv/records.h"

namespace tensorweir::csv {

struct Heading {
  size_t rows = 0;  // The heading takes this many rows, titles included.
  size_t titles = 0;
  std::vector<std::string> names;  // Either each column has a name, or none has.
  // If this is not OK, the header may as well be data. The message says how to settle that.
  absl::Status doubt;
};

// One of the rows must fit `width`. A line counts as a title only if it is above a header, or
// cannot be a row of the table. `has_header` is what the user said.
absl::StatusOr<Heading> FindHeading(std::span<const Record> rows, size_t width,
                                    std::optional<bool> has_header);
// Returns the heading whose header is known to be the first of `rows`.
Heading HeaderOnTop(std::span<const Record> rows, size_t width);

}  // namespace tensorweir::csv
