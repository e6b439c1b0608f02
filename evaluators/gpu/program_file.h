// Compiled programs on disk, and in the same form measured rates and tuned tiles. Any file may be
// deleted at any time.
//
// Format 1: the line "tensorweir program 1 CRC KEY_BYTES", the key, and the driver's binary. CRC is
// the CRC-32 of what follows the line, in decimal. A file that is anything else is ignored.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace tensorweir::gpu {

// These read and write one binary. The key spells out all that the binary depends on.
std::optional<std::string> ReadProgram(const std::filesystem::path& folder, std::string_view key);
absl::Status WriteProgram(const std::filesystem::path& folder, std::string_view key,
                          std::string_view binary);

// Deletes the programs that were used longest ago, until the rest take at most `bytes`.
void TrimPrograms(const std::filesystem::path& folder, int64_t bytes);

}  // namespace tensorweir::gpu
