// LevelDB's sorted tables, which a bundle's index is one of.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "absl/crc/crc32c.h"
#include "absl/status/statusor.h"

namespace tensorweir {

using Table = std::map<std::string, std::string>;

// As tables, bundles and record files store a checksum.
inline uint32_t Masked(absl::crc32c_t crc) {
  return std::rotr(static_cast<uint32_t>(crc), 15) + 0xa282ead8;
}

// `file` is for errors.
absl::StatusOr<Table> DecodeTable(std::string_view file, std::string_view bytes);
std::string EncodeTable(const Table& table);

}  // namespace tensorweir
