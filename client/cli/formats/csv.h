// Reads CSV and other delimited text as tensors.
#pragma once

#include <memory>
#include <string>

#include "base/csv/options.h"
#include "client/cli/formats/data_file.h"

namespace tensorweir::cli {

// Parses a table as spreadsheets and scripts write it. One column reads as a vector, and more as a
// matrix.
absl::StatusOr<std::unique_ptr<DataFile>> ParseCsv(std::string text, const csv::Options& options);

}  // namespace tensorweir::cli
