#pragma once

#include <string>
#include <string_view>

#include "openssl/sha.h"

namespace tensorweir {

// The 32 bytes of SHA-256.
inline std::string Digest(std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

}  // namespace tensorweir
