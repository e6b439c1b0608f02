// Hashes text with SHA-256.
#pragma once

#include <string>
#include <string_view>

#include "openssl/sha.h"

namespace tensorweir {

// Returns the 32 raw bytes of the hash.
inline std::string Digest(std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

}  // namespace tensorweir
