// Turns text into the ids that Hugging Face's `tokenizers` gives for the same tokenizer.json.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/tokenizer/added_tokens.h"
#include "core/formats/tokenizer/stages.h"
#include "core/formats/tokenizer/templates.h"

namespace tensorweir::tokenizer {

// Any number of threads may encode with one Tokenizer. The file's own truncation and padding are
// left to the caller, as they are in transformers.
class Tokenizer {
 public:
  static constexpr int64_t kMaxTextBytes = 16 << 20;

  // Reads the contents of a tokenizer.json, which errors call `name`. The tables count against the
  // thread's account.
  static absl::StatusOr<Tokenizer> Read(std::string name, std::string_view json);

  // Encodes a text or a pair, with special tokens, in at most `max_length` ids.
  absl::StatusOr<Encoding> Encode(std::string_view first, std::optional<std::string_view> second,
                                  int64_t max_length) const;

 private:
  Tokenizer() = default;

  void ReadAddedTokens(const JsonField& list);
  // Returns nothing if the text grows past all reason.
  std::optional<std::string> Normalize(std::string_view text) const;
  // Returns at least the first `needed` ids of a text, without special tokens.
  absl::StatusOr<std::vector<int32_t>> IdsOf(std::string_view text, size_t needed) const;
  // Passes text through the pre-tokenizers from number `step` on.
  bool CutWords(std::string_view text, size_t step, bool is_first, WordSink sink) const;

  AddedTokens raw_tokens_;
  std::vector<Normalizer> normalizers_;
  AddedTokens normalized_tokens_;
  std::vector<PreTokenizer> pre_tokenizers_;
  std::unique_ptr<SubwordModel> model_;
  Template single_;
  Template pair_;
  Charge charge_;
};

}  // namespace tensorweir::tokenizer
