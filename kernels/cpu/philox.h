#pragma once

#include <array>
#include <cstdint>

#include "absl/numeric/int128.h"

namespace tensorweir::cpu {

// Philox 4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits for each counter value.
inline std::array<uint32_t, 4> Philox(uint64_t key, absl::uint128 counter) {
  const auto low = [](uint64_t x) { return static_cast<uint32_t>(x); };
  const auto high = [](uint64_t x) { return static_cast<uint32_t>(x >> 32); };
  const uint64_t first = absl::Uint128Low64(counter);
  const uint64_t second = absl::Uint128High64(counter);
  std::array<uint32_t, 4> x = {low(first), high(first), low(second), high(second)};
  uint32_t key0 = low(key);
  uint32_t key1 = high(key);
  for (int round = 0; round < 10; ++round) {
    const uint64_t a = uint64_t{0xD2511F53} * x[0];
    const uint64_t b = uint64_t{0xCD9E8D57} * x[2];
    x = {high(b) ^ x[1] ^ key0, low(b), high(a) ^ x[3] ^ key1, low(a)};
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
  return x;
}

}  // namespace tensorweir::cpu
