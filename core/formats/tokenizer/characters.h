// The classes of characters that tokenizers split and clean text by.
//
// Models were trained on what Hugging Face's `tokenizers` gives, and some of its tables are of
// Unicode 8 or 9. A later character is then in no class, although ICU knows it.
#pragma once

#include <string>
#include <string_view>

#include "core/ops/ml/utf8.h"  // IWYU pragma: export
#include "core/ops/support/pacer.h"
#include "unicode/uchar.h"

namespace tensorweir::tokenizer {

inline bool IsInCategories(UChar32 c, uint32_t mask) { return (U_GET_GC_MASK(c) & mask) != 0; }

inline bool IsInOldCategories(UChar32 c, uint32_t mask, int version = 8) {
  struct Change {
    UChar32 character;
    uint32_t former_category;
    int version;
  };
  static constexpr Change kChanges[] = {{0x166D, U_GC_PO_MASK, 12}, {0x1734, U_GC_MN_MASK, 14},
                                        {0x1885, U_GC_LO_MASK, 9},  {0x1886, U_GC_LO_MASK, 9},
                                        {0xA9BD, U_GC_MC_MASK, 12}, {0x111C9, U_GC_PO_MASK, 11},
                                        {0x1171E, U_GC_MN_MASK, 16}};
  for (const Change& change : kChanges) {
    if (c < change.character) break;
    if (c == change.character && version < change.version)
      return (change.former_category & mask) != 0;
  }
  if (!IsInCategories(c, mask)) return false;
  UVersionInfo age;
  u_charAge(c, age);
  return age[0] <= version;
}

inline bool IsSpace(UChar32 c) { return u_isUWhiteSpace(c) != 0; }

// This is the `\w` of regular expressions.
inline bool IsWordCharacter(UChar32 c) {
  return u_isUAlphabetic(c) != 0 || u_hasBinaryProperty(c, UCHAR_JOIN_CONTROL) != 0 ||
         IsInCategories(c, U_GC_M_MASK | U_GC_ND_MASK | U_GC_PC_MASK);
}

inline void AppendCharacter(UChar32 c, std::string& text) {
  uint8_t bytes[U8_MAX_LENGTH];
  int length = 0;
  U8_APPEND_UNSAFE(bytes, length, c);  // NOLINT(bugprone-*): the macro is ICU's.
  text.append(reinterpret_cast<const char*>(bytes), length);
}

// The rest take UTF-8. These two need text that is not empty.
inline UChar32 FirstCharacter(std::string_view text) { return TakeCharacter(text); }

inline size_t StartOfLast(std::string_view text) {
  size_t start = text.size() - 1;
  while (start > 0 && U8_IS_TRAIL(text[start])) --start;
  return start;
}

// Removes the characters that pass `test` from the start of the text, and returns them.
std::string_view TakeWhile(std::string_view& text, const auto& test) {
  const std::string_view whole = text;
  for (std::string_view rest = text; !rest.empty() && test(TakeCharacter(rest)); text = rest)
    Pacer::Count(4);
  return whole.substr(0, whole.size() - text.size());
}

inline std::string_view WithoutTrailingSpace(std::string_view text) {
  while (!text.empty() && IsSpace(FirstCharacter(text.substr(StartOfLast(text)))))
    text = text.substr(0, StartOfLast(text));
  return text;
}

}  // namespace tensorweir::tokenizer
