// The three stages between a text and its ids, each of which tokenizer.json describes in a section.
// A reader that meets a fault fails the section's file, and its result must then not be used.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/formats/json/json_file.h"

namespace tensorweir::tokenizer {

// A sequence of normalizers or of pre-tokenizers may have this many steps.
inline constexpr size_t kMaxSteps = 16;

// Returns the steps of a section, which is absent, one step, or a "Sequence" whose `list` has them.
std::vector<JsonField> StepsOf(const JsonField& section, std::string_view list);

// A normalizer rewrites text, which is UTF-8 before and after. It may give up once its result is
// longer than `max_bytes`.
using Normalizer = std::function<std::string(std::string_view text, size_t max_bytes)>;
Normalizer ReadNormalizer(const JsonField& step);
// Reads the table of replacements that SentencePiece compiles its rules to.
Normalizer ReadCharacterMap(const JsonField& base64);

// A pre-tokenizer cuts text into words, none of them empty, and stops if the sink returns false.
// It returns false then too. `is_first` says that nothing comes before the text.
using WordSink = absl::FunctionRef<bool(std::string_view word)>;
using PreTokenizer = std::function<bool(std::string_view text, bool is_first, WordSink sink)>;
PreTokenizer ReadPreTokenizer(const JsonField& step);

// A subword model cuts a word into the tokens of its vocabulary.
class SubwordModel {
 public:
  virtual ~SubwordModel() = default;
  virtual void Encode(std::string_view word, std::vector<int32_t>& ids) const = 0;
  // Returns about how much memory it holds.
  virtual int64_t bytes() const = 0;
};
std::unique_ptr<SubwordModel> ReadWordPiece(const JsonField& model);
std::unique_ptr<SubwordModel> ReadBpe(const JsonField& model);
std::unique_ptr<SubwordModel> ReadUnigram(const JsonField& model);

}  // namespace tensorweir::tokenizer
