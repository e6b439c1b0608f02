// A unigram model takes the tokens whose scores have the greatest sum, by Viterbi's algorithm.
#include <algorithm>
#include <limits>

#include "core/formats/tokenizer/characters.h"
#include "core/formats/tokenizer/stages.h"
#include "core/formats/tokenizer/trie.h"

namespace tensorweir::tokenizer {
namespace {

class Unigram final : public SubwordModel {
 public:
  explicit Unigram(const JsonField& model) : unknown_(model["unk_id"].Count()) {
    constexpr double kUnknownPenalty = 10;
    if (model["byte_fallback"].Bool(false)) model["byte_fallback"].Unsupported("false");
    for (const JsonField& entry : model["vocab"].Items()) {
      const std::vector<JsonField> parts = entry.Items();
      if (parts.size() != 2) {
        entry.MustBe("a list of tokens, each with its score");
        return;
      }
      vocabulary_.Add(parts[0].String(), static_cast<int32_t>(scores_.size()), parts[0]);
      scores_.push_back(parts[1].Number());
      unknown_score_ = std::min(unknown_score_, scores_.back() - kUnknownPenalty);
    }
    if (unknown_ >= std::ssize(scores_)) model["unk_id"].MustBe("in the vocabulary");
  }

  void Encode(std::string_view word, std::vector<int32_t>& ids) const override {
    struct Path {
      double score = 0;
      int32_t length = 0;  // This is of its last token, and is zero until there is a path.
      int32_t id = 0;
    };
    std::vector<Path> best(word.size() + 1);  // There is one for each position where it can end.
    for (size_t start = 0; start < word.size();) {
      const size_t character = U8_LENGTH(FirstCharacter(word.substr(start)));
      const auto offer = [&](size_t length, int32_t id, double score) {
        Path& path = best[start + length];
        score += best[start].score;
        if (path.length == 0 || score > path.score)
          path = {score, static_cast<int32_t>(length), id};
      };
      bool is_known = false;
      vocabulary_.ForEachPrefix(Trie::kRoot, word.substr(start), [&](size_t length, int32_t id) {
        offer(length, id, scores_[id]);
        is_known |= length == character;
      });
      if (!is_known) offer(character, unknown_, unknown_score_);
      start += character;
    }
    const auto before = std::ssize(ids);
    for (size_t end = word.size(); end > 0; end -= best[end].length) {
      const bool is_fused = best[end].id == unknown_ && end < word.size() && ids.back() == unknown_;
      if (!is_fused) ids.push_back(best[end].id);
    }
    std::reverse(ids.begin() + before, ids.end());
  }

  int64_t bytes() const override {
    return vocabulary_.bytes() + static_cast<int64_t>(sizeof(double) * scores_.capacity());
  }

 private:
  const int32_t unknown_;
  Trie vocabulary_;
  std::vector<double> scores_;
  double unknown_score_ = std::numeric_limits<double>::infinity();
};

}  // namespace

std::unique_ptr<SubwordModel> ReadUnigram(const JsonField& model) {
  return std::make_unique<Unigram>(model);
}

}  // namespace tensorweir::tokenizer
