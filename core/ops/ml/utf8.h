// Reading the characters of UTF-8 text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/errors.h"
#include "unicode/utf8.h"

namespace tensorweir {

// Removes the first character from text that has one, and returns it. It is negative if the bytes
// are no UTF-8.
inline UChar32 TakeCharacter(std::string_view& text) {
  const auto available = static_cast<int32_t>(std::min<size_t>(text.size(), U8_MAX_LENGTH));
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  int32_t length = 0;
  UChar32 character = 0;
  U8_NEXT(bytes, length, available, character);  // NOLINT(bugprone-*): the macro is ICU's.
  text.remove_prefix(length);
  return character;
}

inline absl::Status CheckUtf8(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    if (TakeCharacter(rest) < 0) return InvalidArgument(Quote(text), " is not UTF-8");
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
