// CRC-32C. Abseil has it too, but its portable build leaves the CPU's instruction unused.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "crc32c/crc32c.h"

namespace tensorweir {

// `before` is the checksum of what precedes `bytes`.
inline uint32_t Checksum(std::string_view bytes, uint32_t before = 0) {
  return crc32c::Extend(before, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
}

// Masks a checksum, as tables, bundles and record files store it.
inline uint32_t Masked(uint32_t checksum) { return std::rotr(checksum, 15) + 0xa282ead8; }

}  // namespace tensorweir
