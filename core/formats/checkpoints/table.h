// Encodes and decodes LevelDB's sorted tables (SSTables), the format of a bundle's index.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tensorweir {

using Table = std::map<std::string, std::string>;

// Errors name `file`.
absl::StatusOr<Table> DecodeTable(std::string_view file, std::string_view bytes);
std::string EncodeTable(const Table& table);

}  // namespace tensorweir
