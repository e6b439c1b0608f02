// Finds the columns of a table that a user has named.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tensorweir::csv {

// Returns positions among `count` columns. `list` has names, numbers from 1, and ranges FIRST..LAST
// of either, with commas between them. Letter case matters only where names differ by nothing else.
// A name wins over a number.
absl::StatusOr<std::vector<int64_t>> FindColumns(std::string_view list,
                                                 const std::vector<std::string>& names,
                                                 int64_t count);

}  // namespace tensorweir::csv
