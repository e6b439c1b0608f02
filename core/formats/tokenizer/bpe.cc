// Byte-pair encoding starts from a word's characters, and merges neighbours in the order in which
// the merges were learnt.
#include <queue>

#include "absl/strings/str_split.h"
#include "core/formats/tokenizer/characters.h"
#include "core/formats/tokenizer/stages.h"
#include "core/formats/tokenizer/trie.h"

namespace tensorweir::tokenizer {
namespace {

class Bpe final : public SubwordModel {
 public:
  explicit Bpe(const JsonField& model)
      : prefix_(model["continuing_subword_prefix"].String("")),
        suffix_(model["end_of_word_suffix"].String("")),
        fuses_unknown_(model["fuse_unk"].Bool(false)),
        tries_whole_word_(model["ignore_merges"].Bool(false)) {
    if (model["dropout"].Number(0) != 0) model["dropout"].Unsupported("none");
    if (model["byte_fallback"].Bool(false)) model["byte_fallback"].Unsupported("false");
    for (const JsonField& entry : model["vocab"].Members())
      vocabulary_.Add(entry.key(), entry.Count(), entry);
    if (model["unk_token"]) unknown_ = vocabulary_.Find(model["unk_token"].String());
    int32_t rank = 0;
    for (const JsonField& merge : model["merges"].Items()) AddMerge(merge, rank++);
  }

  void Encode(std::string_view word, std::vector<int32_t>& ids) const override {
    if (const int32_t id = tries_whole_word_ ? vocabulary_.Find(word) : Trie::kNone;
        id != Trie::kNone)
      return ids.push_back(id);
    std::vector<Symbol> symbols = SymbolsOf(word);
    const auto count = static_cast<int32_t>(symbols.size());
    const auto merge_at = [&](int32_t left) -> const Merge* {
      Pacer::Count(Pacer::kLookup);
      if (left < 0 || symbols[left].next == count) return nullptr;
      const auto found = merges_.find({symbols[left].id, symbols[symbols[left].next].id});
      return found == merges_.end() ? nullptr : &found->second;
    };
    using Candidate = std::pair<int32_t, int32_t>;  // It has a merge's rank and its left symbol.
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
    const auto consider = [&](int32_t left) {
      if (const Merge* merge = merge_at(left)) candidates.emplace(merge->rank, left);
    };
    for (int32_t i = 0; i < count; ++i) consider(i);
    while (!candidates.empty()) {
      const auto [rank, left] = candidates.top();
      candidates.pop();
      const Merge* merge = merge_at(left);
      if (merge == nullptr || merge->rank != rank) continue;  // One of the two has been merged.
      Symbol& right = symbols[symbols[left].next];
      symbols[left].id = merge->id;
      symbols[left].next = right.next;
      right.id = Trie::kNone;
      if (right.next < count) symbols[right.next].previous = left;
      consider(symbols[left].previous);
      consider(left);
    }
    for (int32_t i = 0; i < count; i = symbols[i].next) ids.push_back(symbols[i].id);
  }

  int64_t bytes() const override {
    return vocabulary_.bytes() + static_cast<int64_t>(17 * merges_.capacity());
  }

 private:
  struct Merge {
    int32_t rank;
    int32_t id;
  };
  struct Symbol {
    int32_t id;
    int32_t previous;
    int32_t next;
  };

  // A merge is two tokens, in a list or with a space between them.
  void AddMerge(const JsonField& merge, int32_t rank) {
    std::vector<std::string_view> parts;
    if (merge.is_string()) {
      parts = absl::StrSplit(merge.String(), absl::MaxSplits(' ', 2));
    } else {
      for (const JsonField& part : merge.Items()) parts.push_back(part.String());
    }
    if (parts.size() != 2 || parts[1].size() < prefix_.size()) return merge.MustBe("two tokens");
    const int32_t left = vocabulary_.Find(parts[0]);
    const int32_t right = vocabulary_.Find(parts[1]);
    const int32_t both = vocabulary_.Find(absl::StrCat(parts[0], parts[1].substr(prefix_.size())));
    if (std::min({left, right, both}) == Trie::kNone)
      return merge.MustBe("of tokens in the vocabulary");
    merges_[{left, right}] = {rank, both};
  }

  // Without a token for what is unknown, such characters are left out.
  std::vector<Symbol> SymbolsOf(std::string_view word) const {
    const int32_t inner = vocabulary_.Follow(Trie::kRoot, prefix_);
    std::vector<Symbol> symbols;
    bool was_unknown = false;
    for (int32_t start = Trie::kRoot; !word.empty(); start = inner) {
      const size_t length = U8_LENGTH(FirstCharacter(word));
      const int32_t node = vocabulary_.Follow(start, word.substr(0, length));
      word.remove_prefix(length);
      int32_t id = vocabulary_.NumberAt(word.empty() ? vocabulary_.Follow(node, suffix_) : node);
      const bool follows_unknown = std::exchange(was_unknown, id == Trie::kNone);
      if (was_unknown && !(follows_unknown && fuses_unknown_)) id = unknown_;
      const auto position = static_cast<int32_t>(symbols.size());
      if (id != Trie::kNone) symbols.push_back({id, position - 1, position + 1});
      Pacer::Count(8);
    }
    return symbols;
  }

  const std::string prefix_;  // A token inside a word starts with this.
  const std::string suffix_;  // A token at the end of a word ends with this.
  const bool fuses_unknown_;
  const bool tries_whole_word_;
  Trie vocabulary_;
  int32_t unknown_ = Trie::kNone;
  absl::flat_hash_map<std::pair<int32_t, int32_t>, Merge> merges_;
};

}  // namespace

std::unique_ptr<SubwordModel> ReadBpe(const JsonField& model) {
  return std::make_unique<Bpe>(model);
}

}  // namespace tensorweir::tokenizer
