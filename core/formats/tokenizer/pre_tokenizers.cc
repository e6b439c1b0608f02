// The pre-tokenizers that tokenizer.json can name.
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "core/formats/tokenizer/characters.h"
#include "core/formats/tokenizer/stages.h"

namespace tensorweir::tokenizer {
namespace {

// Characters of one kind stay together, but for the first two.
enum class Kind : uint8_t { kDropped, kAlone, kLetter, kNumber, kSpace, kOther };

std::string_view TakeWord(std::string_view& text, Kind (*kind_of)(UChar32)) {
  const Kind kind = kind_of(FirstCharacter(text));
  bool is_first = true;
  return TakeWhile(text, [&](UChar32 c) {
    return std::exchange(is_first, false) || (kind != Kind::kAlone && kind_of(c) == kind);
  });
}

PreTokenizer SplitByKind(Kind (*kind_of)(UChar32)) {
  return [kind_of](std::string_view text, bool, WordSink sink) {
    while (!text.empty()) {
      const bool is_dropped = kind_of(FirstCharacter(text)) == Kind::kDropped;
      const std::string_view word = TakeWord(text, kind_of);
      if (!is_dropped && !sink(word)) return false;
    }
    return true;
  };
}

Kind KindForBert(UChar32 c) {
  if (IsSpace(c)) return Kind::kDropped;
  const bool is_punctuation = c < 0x80 ? absl::ascii_ispunct(c) : IsInOldCategories(c, U_GC_P_MASK);
  return is_punctuation ? Kind::kAlone : Kind::kOther;
}

Kind KindForGpt2(UChar32 c) {
  return IsInCategories(c, U_GC_L_MASK)   ? Kind::kLetter
         : IsInCategories(c, U_GC_N_MASK) ? Kind::kNumber
         : IsSpace(c)                     ? Kind::kSpace
                                          : Kind::kOther;
}

// Takes what GPT-2's pattern matches. RE2 cannot express that, since it looks ahead.
std::string_view TakeWordForGpt2(std::string_view& text) {
  const std::string_view whole = text;
  const auto take = [&](size_t length) {
    text = whole.substr(length);
    return whole.substr(0, length);
  };
  for (const std::string_view ending : {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"}) {
    if (text.starts_with(ending)) return take(ending.size());
  }
  const bool has_space =
      text.size() > 1 && text[0] == ' ' && !IsSpace(FirstCharacter(text.substr(1)));
  text.remove_prefix(has_space ? 1 : 0);
  const std::string_view run = TakeWord(text, KindForGpt2);
  // The last of several spaces is left to the word after them.
  if (IsSpace(FirstCharacter(run)) && !text.empty() && StartOfLast(run) > 0)
    return take(StartOfLast(run));
  return take(whole.size() - text.size());
}

// Spells each byte as a character that is no space or control: itself, or one from U+0100 on.
std::string AsPrintable(std::string_view bytes) {
  static constexpr std::array<UChar32, 256> kCharacters = [] {
    std::array<UChar32, 256> characters{};
    for (UChar32 byte = 0, next = 0x100; byte < 0x100; ++byte) {
      const bool is_printable = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
      characters[byte] = is_printable ? byte : next++;
    }
    return characters;
  }();
  std::string text;
  for (const uint8_t byte : bytes) AppendCharacter(kCharacters[byte], text);
  return text;
}

PreTokenizer ReadByteLevel(const JsonField& step) {
  return [adds_space = step["add_prefix_space"].Bool(), splits = step["use_regex"].Bool(true)](
             std::string_view given, bool, WordSink sink) {
    const std::string spaced = absl::StrCat(adds_space && given[0] != ' ' ? " " : "", given);
    for (std::string_view text = spaced; !text.empty();) {
      if (!sink(AsPrintable(splits ? TakeWordForGpt2(text) : std::exchange(text, {}))))
        return false;
    }
    return true;
  };
}

PreTokenizer ReadMetaspace(const JsonField& step) {
  const std::string mark(step["replacement"].String());
  if (mark.empty() || StartOfLast(mark) > 0) step["replacement"].MustBe("one character");
  const std::string_view scheme =
      step["prepend_scheme"].String(step["add_prefix_space"].Bool(true) ? "always" : "never");
  if (scheme != "always" && scheme != "first" && scheme != "never")
    step["prepend_scheme"].MustBe("'always', 'first' or 'never'");
  return [mark, always = scheme == "always", first = scheme == "first",
          splits = step["split"].Bool(true)](std::string_view given, bool is_first, WordSink sink) {
    std::string marked = absl::StrReplaceAll(given, {{" ", mark}});
    if ((always || (first && is_first)) && !marked.starts_with(mark)) marked.insert(0, mark);
    for (std::string_view text = marked; !text.empty();) {
      const std::string_view word = splits ? text.substr(0, text.find(mark, 1)) : text;
      if (!sink(word)) return false;
      text.remove_prefix(word.size());
    }
    return true;
  };
}

}  // namespace

PreTokenizer ReadPreTokenizer(const JsonField& step) {
  const std::string_view type = step["type"].String();
  if (type == "BertPreTokenizer") return SplitByKind(KindForBert);
  if (type == "ByteLevel") return ReadByteLevel(step);
  if (type == "Metaspace") return ReadMetaspace(step);
  if (type == "WhitespaceSplit")
    return SplitByKind([](UChar32 c) { return IsSpace(c) ? Kind::kDropped : Kind::kOther; });
  if (type == "Whitespace") {
    return SplitByKind([](UChar32 c) {
      return IsSpace(c) ? Kind::kDropped : IsWordCharacter(c) ? Kind::kLetter : Kind::kOther;
    });
  }
  if (type == "Digits" && step["individual_digits"].Bool()) {
    return SplitByKind(
        [](UChar32 c) { return IsInCategories(c, U_GC_N_MASK) ? Kind::kAlone : Kind::kOther; });
  }
  if (type == "Digits") {
    return SplitByKind(
        [](UChar32 c) { return IsInCategories(c, U_GC_N_MASK) ? Kind::kNumber : Kind::kOther; });
  }
  step["type"].Unsupported(
      "the pre-tokenizers BertPreTokenizer, ByteLevel, Metaspace, Whitespace, WhitespaceSplit and "
      "Digits");
  return nullptr;
}

}  // namespace tensorweir::tokenizer
