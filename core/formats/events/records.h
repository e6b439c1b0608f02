// TFRecord files. A record is its length, the checksum of that, its bytes, and their checksum.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tensorweir {

std::string FrameRecord(std::string_view content);

// Returns the records, which point into `bytes`. An error names `file`.
absl::StatusOr<std::vector<std::string_view>> SplitRecords(std::string_view file,
                                                           std::string_view bytes);

}  // namespace tensorweir
