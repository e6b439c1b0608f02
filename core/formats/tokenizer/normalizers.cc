// The normalizers that tokenizer.json can name.
#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/formats/tokenizer/characters.h"
#include "core/formats/tokenizer/stages.h"
#include "re2/re2.h"
#include "unicode/bytestream.h"
#include "unicode/normalizer2.h"
#include "unicode/uniset.h"

namespace tensorweir::tokenizer {
namespace {

// Returns the text after append(c, result) for each of its characters.
std::string MapCharacters(std::string_view text, const auto& append) {
  std::string result;
  result.reserve(text.size());
  for (; !text.empty(); Pacer::Count(8)) append(TakeCharacter(text), result);
  return result;
}

// Each character goes by itself, so a final sigma is no special case.
std::string Lowercase(std::string_view text) {
  return MapCharacters(text, [](UChar32 c, std::string& result) {
    constexpr UChar32 kDottedCapitalI = 0x130;
    AppendCharacter(u_tolower(c), result);
    if (c == kDottedCapitalI) result += "\u0307";
  });
}

// The tables of `tokenizers` for the normal forms are of Unicode 9.
std::string Normalize(const icu::Normalizer2& form, std::string_view text) {
  if (std::ranges::all_of(text, absl::ascii_isascii)) return std::string(text);
  UErrorCode error = U_ZERO_ERROR;
  static const icu::UnicodeSet* const known =
      (new icu::UnicodeSet(u"[:age=9.0:]", error))->freeze();
  std::string result;
  icu::StringByteSink sink(&result);
  const icu::FilteredNormalizer2 filtered(form, *known);
  // ICU takes quadratic time over a run of marks, so a piece ends even where it finds no boundary.
  constexpr size_t kPieceBytes = 1024;
  while (!text.empty()) {
    size_t length = 0;
    const std::string_view piece = TakeWhile(text, [&](UChar32 c) {
      const bool fits =
          length < kPieceBytes || (length < 2 * kPieceBytes && filtered.hasBoundaryBefore(c) == 0);
      length += U8_LENGTH(c);
      return fits;
    });
    filtered.normalizeUTF8(0, piece, sink, nullptr, error);
  }
  if (U_FAILURE(error) != 0) throw std::bad_alloc();  // Valid text leaves ICU no other cause.
  return result;
}

const icu::Normalizer2& FormNamed(std::string_view name) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::Normalizer2* form =
      icu::Normalizer2::getInstance(nullptr, name.starts_with("NFK") ? "nfkc" : "nfc",
                                    name.ends_with("C") ? UNORM2_COMPOSE : UNORM2_DECOMPOSE, error);
  if (form == nullptr) throw std::bad_alloc();
  return *form;
}

// These are the blocks that BERT's own code lists.
bool IsIdeograph(UChar32 c) {
  constexpr std::pair<UChar32, UChar32> kBlocks[] = {
      {0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},  {0x20000, 0x2A6DF},
      {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F}};
  return c >= kBlocks[0].first && std::ranges::any_of(kBlocks, [c](const auto& block) {
           return c >= block.first && c <= block.second;
         });
}

bool IsDroppedByBert(UChar32 c) {
  constexpr UChar32 kReplacementCharacter = 0xFFFD;
  if (c == '\t' || c == '\n' || c == '\r') return false;
  return c == kReplacementCharacter ||
         IsInOldCategories(c, U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK);
}

Normalizer ReadBertNormalizer(const JsonField& step) {
  const bool cleans = step["clean_text"].Bool(true);
  const bool isolates_ideographs = step["handle_chinese_chars"].Bool(true);
  const bool lowers = step["lowercase"].Bool(true);
  const bool strips_accents = step["strip_accents"].Bool(lowers);
  return [=, &decomposed = FormNamed("NFD")](std::string_view given, size_t) {
    std::string text = MapCharacters(given, [&](UChar32 c, std::string& result) {
      if (cleans && IsDroppedByBert(c)) return;
      const bool is_isolated = isolates_ideographs && IsIdeograph(c);
      if (is_isolated) result += ' ';
      AppendCharacter(cleans && IsSpace(c) ? ' ' : c, result);
      if (is_isolated) result += ' ';
    });
    if (strips_accents) {
      text = MapCharacters(Normalize(decomposed, text), [](UChar32 c, std::string& result) {
        if (!IsInOldCategories(c, U_GC_MN_MASK)) AppendCharacter(c, result);
      });
    }
    return lowers ? Lowercase(text) : text;
  };
}

Normalizer ReadReplace(const JsonField& step) {
  const JsonField regex = step["pattern"]["Regex"];
  const auto pattern = std::make_shared<const RE2>(
      regex ? std::string(regex.String()) : RE2::QuoteMeta(step["pattern"]["String"].String()),
      RE2::Quiet);
  // RE2's classes are of ASCII alone, and so would match less than the file's author meant.
  static const LazyRE2 kClass = {R"(\\[sSwWdDbBC])"};
  if (!pattern->ok() || RE2::PartialMatch(regex.String(""), *kClass) ||
      RE2::FullMatch("", *pattern))
    step["pattern"].Unsupported("an RE2 pattern that matches some text, without classes");
  return [pattern, content = std::string(step["content"].String())](std::string_view text,
                                                                    size_t max_bytes) {
    std::string result;
    size_t from = 0;
    for (std::string_view match;
         result.size() <= max_bytes &&
         pattern->Match(text, from, text.size(), RE2::UNANCHORED, &match, 1) && !match.empty();) {
      const size_t start = match.data() - text.data();
      result.append(text.substr(from, start - from)).append(content);
      from = start + match.size();
      Pacer::Count(static_cast<int64_t>(text.size() - from) / 8 + Pacer::kLookup);
    }
    return result.append(text.substr(from));
  };
}

}  // namespace

Normalizer ReadNormalizer(const JsonField& step) {
  const std::string_view type = step["type"].String();
  if (type == "BertNormalizer") return ReadBertNormalizer(step);
  if (type == "Precompiled") return ReadCharacterMap(step["precompiled_charsmap"]);
  if (type == "Replace") return ReadReplace(step);
  if (type == "Lowercase") return [](std::string_view text, size_t) { return Lowercase(text); };
  if (type == "NFC" || type == "NFD" || type == "NFKC" || type == "NFKD")
    return
        [&form = FormNamed(type)](std::string_view text, size_t) { return Normalize(form, text); };
  if (type == "StripAccents") {
    return [](std::string_view text, size_t) {
      return MapCharacters(text, [](UChar32 c, std::string& result) {
        if (!IsInOldCategories(c, U_GC_M_MASK, 9)) AppendCharacter(c, result);
      });
    };
  }
  if (type == "Strip") {
    return [left = step["strip_left"].Bool(), right = step["strip_right"].Bool()](
               std::string_view text, size_t) {
      if (left) TakeWhile(text, IsSpace);
      return std::string(right ? WithoutTrailingSpace(text) : text);
    };
  }
  if (type == "Prepend") {
    return [prefix = std::string(step["prepend"].String())](std::string_view text, size_t) {
      return text.empty() ? std::string() : absl::StrCat(prefix, text);
    };
  }
  step["type"].Unsupported(
      "the normalizers BertNormalizer, Precompiled, NFC, NFD, NFKC, NFKD, Lowercase, StripAccents, "
      "Strip, Replace and Prepend");
  return nullptr;
}

}  // namespace tensorweir::tokenizer
