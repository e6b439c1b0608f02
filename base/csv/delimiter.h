// Works out what separates the cells of a table.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "base/csv/options.h"

namespace tensorweir::csv {

struct Delimiter {
  char letter = kNoDelimiter;
  // If this is not OK, each row may as well be one number, as 1,5 may. The message says how to
  // settle that.
  absl::Status doubt;
};

// Returns the delimiter in the options; else the one that a first line "sep=X" names, which is then
// blanked out; else the tab, semicolon, bar, comma or space that most rows have equally many of.
absl::StatusOr<Delimiter> FindDelimiter(std::string& text, const Options& options);

}  // namespace tensorweir::csv
