// A set of tokens that is searched by prefix.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/formats/json/json_file.h"
#include "core/ops/support/pacer.h"

namespace tensorweir::tokenizer {

// Maps strings of bytes to numbers that are not negative.
class Trie {
 public:
  static constexpr int32_t kNone = -1;
  static constexpr int32_t kRoot = 0;
  // A search costs as much as the longest token at each position of a text.
  static constexpr size_t kMaxTokenBytes = 1024;

  // Replaces the token's number if it has one. A token that is too long fails the file of `field`.
  void Add(std::string_view token, int32_t number, const JsonField& field) {
    if (token.size() > kMaxTokenBytes) return field.Unsupported("tokens of up to 1024 bytes");
    int32_t node = kRoot;
    for (const char byte : token) {
      node = children_.try_emplace(KeyOf(node, byte), numbers_.size()).first->second;
      if (std::cmp_equal(node, numbers_.size())) numbers_.push_back(kNone);
    }
    numbers_[node] = number;
  }

  bool empty() const { return children_.empty(); }
  int64_t bytes() const {
    return static_cast<int64_t>(17 * children_.capacity() + 4 * numbers_.capacity());
  }

  // Returns the node that `text` leads to from `node`. Both may be kNone.
  int32_t Follow(int32_t node, std::string_view text) const {
    for (size_t i = 0; i < text.size() && node != kNone; ++i) {
      const auto found = children_.find(KeyOf(node, text[i]));
      node = found == children_.end() ? kNone : found->second;
    }
    return node;
  }
  int32_t NumberAt(int32_t node) const { return node == kNone ? kNone : numbers_[node]; }
  int32_t Find(std::string_view token) const { return NumberAt(Follow(kRoot, token)); }

  // Calls found(length, number) for each prefix of `text` that completes a token from `node` on,
  // shortest first.
  void ForEachPrefix(int32_t node, std::string_view text, const auto& found) const {
    for (size_t length = 1; length <= text.size() && node != kNone; ++length) {
      node = Follow(node, text.substr(length - 1, 1));
      if (NumberAt(node) != kNone) found(length, NumberAt(node));
      Pacer::Count(8);
    }
  }

  struct Match {
    size_t length = 0;
    int32_t number = kNone;
  };
  Match LongestPrefix(int32_t node, std::string_view text) const {
    Match longest;
    ForEachPrefix(node, text, [&](size_t length, int32_t number) { longest = {length, number}; });
    return longest;
  }

 private:
  static int64_t KeyOf(int32_t node, char byte) {
    return int64_t{node} << 8 | static_cast<uint8_t>(byte);
  }

  absl::flat_hash_map<int64_t, int32_t> children_;
  std::vector<int32_t> numbers_ = {kNone};  // There is one for each node.
};

}  // namespace tensorweir::tokenizer
