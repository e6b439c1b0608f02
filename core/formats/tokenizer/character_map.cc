// SentencePiece's compiled normalization rules: the size of a double-array trie, the trie, and the
// replacements that its values point to, each ended by a zero.
#include <cstring>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "core/formats/tokenizer/characters.h"
#include "core/formats/tokenizer/stages.h"
#include "unicode/brkiter.h"

namespace tensorweir::tokenizer {
namespace {

class CharacterMap {
 public:
  // Returns false if the bytes are not such a table.
  bool Read(std::string_view bytes) {
    uint32_t size = 0;
    if (bytes.size() < sizeof(size)) return false;
    std::memcpy(&size, bytes.data(), sizeof(size));
    bytes.remove_prefix(sizeof(size));
    if (size < sizeof(uint32_t) || size > bytes.size()) return false;
    units_.resize(size / sizeof(uint32_t));
    std::memcpy(units_.data(), bytes.data(), units_.size() * sizeof(uint32_t));
    replacements_ = bytes.substr(size);
    UErrorCode error = U_ZERO_ERROR;
    graphemes_.reset(icu::BreakIterator::createCharacterInstance(icu::Locale::getRoot(), error));
    return graphemes_ != nullptr && CheckUtf8(replacements_).ok();
  }

  // This follows `tokenizers`, which differs from SentencePiece: it looks up each short grapheme,
  // takes the first rule that matches its start for all of it, and else goes by characters.
  std::string Apply(std::string_view text, size_t max_bytes) const {
    constexpr size_t kMaxGraphemeBytes = 5;
    UErrorCode error = U_ZERO_ERROR;
    UText* const source =
        utext_openUTF8(nullptr, text.data(), static_cast<int64_t>(text.size()), &error);
    const absl::Cleanup close = [&] { utext_close(source); };
    const std::unique_ptr<icu::BreakIterator> ends(graphemes_->clone());
    if (ends != nullptr) ends->setText(source, error);
    if (ends == nullptr || U_FAILURE(error) != 0) throw std::bad_alloc();
    std::string result;
    for (int32_t start = 0, end = ends->next();
         end != icu::BreakIterator::DONE && result.size() <= max_bytes;
         start = end, end = ends->next()) {
      std::string_view rest = text.substr(start, end - start);
      if (const auto whole = rest.size() <= kMaxGraphemeBytes ? Find(rest) : std::nullopt) {
        result += *whole;
        rest = {};
      }
      while (!rest.empty() && result.size() <= max_bytes) {
        const std::string_view character = rest.substr(0, U8_LENGTH(FirstCharacter(rest)));
        result += Find(character).value_or(character);
        rest.remove_prefix(character.size());
      }
      Pacer::Count(Pacer::kLookup * (end - start));
    }
    return result;
  }

 private:
  static uint32_t OffsetOf(uint32_t unit) { return (unit >> 10) << ((unit & (1 << 9)) >> 6); }

  // Returns the replacement of the shortest prefix of `text` that has one.
  std::optional<std::string_view> Find(std::string_view text) const {
    constexpr uint32_t kIsValue = 1U << 31;
    constexpr uint32_t kHasValue = 1U << 8;
    uint32_t position = OffsetOf(units_[0]);
    for (const uint8_t byte : text) {
      position ^= byte;
      if (byte == 0 || position >= units_.size()) break;
      const uint32_t unit = units_[position];
      if ((unit & (kIsValue | 0xFF)) != byte) break;
      position ^= OffsetOf(unit);
      if ((unit & kHasValue) == 0) continue;
      const size_t start = position < units_.size() ? units_[position] & ~kIsValue : SIZE_MAX;
      if (start >= replacements_.size() || U8_IS_TRAIL(replacements_[start])) break;
      return replacements_.c_str() + start;
    }
    return std::nullopt;
  }

  std::vector<uint32_t> units_;
  std::string replacements_;
  std::unique_ptr<icu::BreakIterator> graphemes_;
};

}  // namespace

Normalizer ReadCharacterMap(const JsonField& base64) {
  const auto map = std::make_shared<CharacterMap>();
  if (std::string bytes; !absl::Base64Unescape(base64.String(), &bytes) || !map->Read(bytes))
    base64.MustBe("SentencePiece's table in base64");
  return [map](std::string_view text, size_t max_bytes) { return map->Apply(text, max_bytes); };
}

}  // namespace tensorweir::tokenizer
