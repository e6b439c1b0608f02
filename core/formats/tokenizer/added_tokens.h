// The tokens, such as "[MASK]", that are found in a text before it is cut into words.
#pragma once

#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/formats/tokenizer/trie.h"

namespace tensorweir::tokenizer {

class AddedTokens {
 public:
  // `entry` is an item of "added_tokens", which is to be found as `text`.
  void Add(std::string_view text, const JsonField& entry);

  // Goes through the text in order. It appends the ids of its tokens, and gives what lies between
  // them to `encode`, unless that is empty. It returns false as soon as `encode` does.
  bool Split(std::string_view text, std::vector<int32_t>& ids,
             absl::FunctionRef<bool(std::string_view)> encode) const;

  int64_t bytes() const { return texts_.bytes(); }

 private:
  struct Token {
    int32_t id;
    bool is_whole_word;
    // These say whether it takes in the spaces on either side.
    bool strips_left;
    bool strips_right;
  };

  Trie texts_;  // Its numbers are positions in `tokens_`.
  std::vector<Token> tokens_;
};

}  // namespace tensorweir::tokenizer
