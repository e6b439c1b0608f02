// Makes text from a server safe to print on a terminal.
#pragma once

#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"

namespace tensorweir::cli {

// Returns `text` with its control characters escaped. Other clients choose names and strings, and
// must not be able to forge a line or steer the terminal with them.
inline std::string Printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    // U+0080 to U+009F are control characters too.
    const bool is_wide = text.size() > 1 && text[0] == '\xc2' && (text[1] & 0xe0) == 0x80;
    const std::string_view character = text.substr(0, is_wide ? 2 : 1);
    result += is_wide || absl::ascii_iscntrl(text[0]) ? absl::CEscape(character) : character;
    text.remove_prefix(character.size());
  }
  return result;
}

}  // namespace tensorweir::cli
