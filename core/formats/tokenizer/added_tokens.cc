#include "core/formats/tokenizer/added_tokens.h"

#include "core/formats/tokenizer/characters.h"

namespace tensorweir::tokenizer {
namespace {

bool StandsAlone(std::string_view before, std::string_view after) {
  return (before.empty() || !IsWordCharacter(FirstCharacter(before.substr(StartOfLast(before))))) &&
         (after.empty() || !IsWordCharacter(FirstCharacter(after)));
}

}  // namespace

void AddedTokens::Add(std::string_view text, const JsonField& entry) {
  texts_.Add(text, static_cast<int32_t>(tokens_.size()), entry["content"]);
  tokens_.push_back({entry["id"].Count(), entry["single_word"].Bool(false),
                     entry["lstrip"].Bool(false), entry["rstrip"].Bool(false)});
}

bool AddedTokens::Split(std::string_view text, std::vector<int32_t>& ids,
                        absl::FunctionRef<bool(std::string_view)> encode) const {
  size_t done = 0;
  for (size_t at = 0; at < text.size() && !texts_.empty();) {
    const auto [length, number] = texts_.LongestPrefix(Trie::kRoot, text.substr(at));
    const size_t start = std::exchange(at, at + std::max<size_t>(length, 1));
    if (length == 0) continue;
    const Token& token = tokens_[number];
    std::string_view after = text.substr(at);
    if (token.is_whole_word && !StandsAlone(text.substr(0, start), after)) continue;
    std::string_view before = text.substr(done, start - done);
    if (token.strips_left) before = WithoutTrailingSpace(before);
    if (!before.empty() && !encode(before)) return false;
    ids.push_back(token.id);
    if (token.strips_right) at += TakeWhile(after, IsSpace).size();
    done = at;
  }
  return done == text.size() || encode(text.substr(done));
}

}  // namespace tensorweir::tokenizer
