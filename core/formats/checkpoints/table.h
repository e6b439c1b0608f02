// LevelDB's sorted tables, which a bundle's index is one of.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tensorweir {

using Table = std::map<std::string, std::string>;

// `file` is for errors.
absl::StatusOr<Table> DecodeTable(std::string_view file, std::string_view bytes);
std::string EncodeTable(const Table& table);

}  // namespace tensorweir
