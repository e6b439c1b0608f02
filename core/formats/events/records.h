// TFRecord files. A record is its length, the checksum of that, its bytes, and their checksum.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tensorweir {

std::string FrameRecord(std::string_view content);

// A record's bytes come after a head of this size, and before a checksum of this size.
inline constexpr size_t kRecordHeadBytes = 12;
inline constexpr size_t kRecordChecksumBytes = 4;
// Returns the length that the head at the start of `bytes` gives, unless it is short or damaged.
std::optional<uint64_t> RecordLength(std::string_view bytes);
// Returns the first record, unless it is cut short or damaged.
std::optional<std::string_view> FirstRecord(std::string_view bytes);

// Returns the records, which point into `bytes`. An error names `file`.
absl::StatusOr<std::vector<std::string_view>> SplitRecords(std::string_view file,
                                                           std::string_view bytes);

}  // namespace tensorweir
