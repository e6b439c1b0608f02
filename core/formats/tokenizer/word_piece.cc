// WordPiece takes the longest token that fits, again and again. A word that it cannot finish is
// unknown as a whole.
#include <algorithm>

#include "core/formats/tokenizer/characters.h"
#include "core/formats/tokenizer/stages.h"
#include "core/formats/tokenizer/trie.h"

namespace tensorweir::tokenizer {
namespace {

class WordPiece final : public SubwordModel {
 public:
  explicit WordPiece(const JsonField& model)
      : max_characters_(model["max_input_chars_per_word"].Count(100)) {
    for (const JsonField& entry : model["vocab"].Members())
      vocabulary_.Add(entry.key(), entry.Count(), entry);
    unknown_ = vocabulary_.Find(model["unk_token"].String());
    if (unknown_ == Trie::kNone) model["unk_token"].MustBe("in the vocabulary");
    continuations_ =
        vocabulary_.Follow(Trie::kRoot, model["continuing_subword_prefix"].String("##"));
  }

  void Encode(std::string_view word, std::vector<int32_t>& ids) const override {
    const size_t before = ids.size();
    if (std::ranges::count_if(word, [](char c) { return !U8_IS_TRAIL(c); }) <= max_characters_) {
      for (int32_t node = Trie::kRoot; !word.empty(); node = continuations_) {
        const Trie::Match match = vocabulary_.LongestPrefix(node, word);
        if (match.length == 0) break;
        ids.push_back(match.number);
        word.remove_prefix(match.length);
      }
    }
    if (word.empty()) return;
    ids.resize(before);
    ids.push_back(unknown_);
  }

  int64_t bytes() const override { return vocabulary_.bytes(); }

 private:
  const int64_t max_characters_;
  Trie vocabulary_;
  int32_t unknown_;
  int32_t continuations_;  // This is the node of the prefix that tokens inside a word have.
};

}  // namespace

std::unique_ptr<SubwordModel> ReadWordPiece(const JsonField& model) {
  return std::make_unique<WordPiece>(model);
}

}  // namespace tensorweir::tokenizer
