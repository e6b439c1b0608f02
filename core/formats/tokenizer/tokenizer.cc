#include "core/formats/tokenizer/tokenizer.h"

#include <algorithm>

#include "core/formats/tokenizer/characters.h"

namespace tensorweir::tokenizer {
namespace {

// Unicode's longest compatibility form is eleven times its character.
constexpr size_t kMaxGrowth = 12;
constexpr size_t kSpareBytes = 1024;
// A subword model keeps a score and a place in a list for each byte of a word.
constexpr int64_t kWorkingBytesPerByte = 48;

// Older files do not name their model's type.
std::unique_ptr<SubwordModel> ReadSubwordModel(const JsonField& model) {
  const std::string_view type = model["type"].String(model["merges"]            ? "BPE"
                                                     : model["vocab"].is_list() ? "Unigram"
                                                                                : "WordPiece");
  if (type == "WordPiece") return ReadWordPiece(model);
  if (type == "BPE") return ReadBpe(model);
  if (type == "Unigram") return ReadUnigram(model);
  model["type"].Unsupported("WordPiece, BPE and Unigram");
  return nullptr;
}

}  // namespace

std::vector<JsonField> StepsOf(const JsonField& section, std::string_view list) {
  std::vector<JsonField> steps;
  if (section) steps.push_back(section);
  for (size_t i = 0, sequences = 0; i < steps.size();) {
    if (steps[i]["type"].String() != "Sequence") {
      ++i;
      continue;
    }
    const std::vector<JsonField> inner = steps[i][list].Items();
    steps.insert(steps.erase(steps.begin() + static_cast<ptrdiff_t>(i)), inner.begin(),
                 inner.end());
    if (std::max(steps.size(), ++sequences) > kMaxSteps) {
      section.Unsupported("sequences of up to 16 steps");
      return {};
    }
  }
  return steps;
}

absl::StatusOr<Tokenizer> Tokenizer::Read(std::string name, std::string_view json) {
  JsonFile file(std::move(name), json);
  const JsonField root = file.root();
  Tokenizer tokenizer;
  for (const JsonField& step : StepsOf(root["normalizer"], "normalizers"))
    tokenizer.normalizers_.push_back(ReadNormalizer(step));
  int respellings = 0;
  for (const JsonField& step : StepsOf(root["pre_tokenizer"], "pretokenizers")) {
    tokenizer.pre_tokenizers_.push_back(ReadPreTokenizer(step));
    // Each of these may make a text several times as long.
    if (step["type"].String() == "ByteLevel" || step["type"].String() == "Metaspace") ++respellings;
    if (respellings > 1) step["type"].Unsupported("one ByteLevel or Metaspace");
  }
  tokenizer.single_ = Template::Read(root["post_processor"], /*is_for_pairs=*/false);
  tokenizer.pair_ = Template::Read(root["post_processor"], /*is_for_pairs=*/true);
  if (!root["model"]) root["model"].MustBe("an object");
  RETURN_IF_ERROR(file.status());
  // Nearly each byte of the file could become a node of a trie.
  constexpr int64_t kBytesPerNode = 24;
  RETURN_IF_ERROR(tokenizer.charge_.Set(kBytesPerNode * std::ssize(json)));
  tokenizer.ReadAddedTokens(root["added_tokens"]);
  tokenizer.model_ = ReadSubwordModel(root["model"]);
  RETURN_IF_ERROR(file.status());
  RETURN_IF_ERROR(tokenizer.charge_.Set(tokenizer.model_->bytes() + tokenizer.raw_tokens_.bytes() +
                                        tokenizer.normalized_tokens_.bytes()));
  return tokenizer;
}

void Tokenizer::ReadAddedTokens(const JsonField& list) {
  for (const JsonField& entry : list.Items()) {
    const std::string_view content = entry["content"].String();
    if (content.size() > Trie::kMaxTokenBytes || !entry["normalized"].Bool(false)) {
      raw_tokens_.Add(content, entry);
    } else {
      normalized_tokens_.Add(Normalize(content).value_or(""), entry);
    }
  }
}

std::optional<std::string> Tokenizer::Normalize(std::string_view text) const {
  const size_t max_bytes = kMaxGrowth * text.size() + kSpareBytes;
  std::string result(text);
  for (const Normalizer& normalize : normalizers_) {
    result = normalize(result, max_bytes);
    if (result.size() > max_bytes) return std::nullopt;
  }
  return result;
}

bool Tokenizer::CutWords(std::string_view text, size_t step, bool is_first, WordSink sink) const {
  if (step == pre_tokenizers_.size()) return sink(text);
  return pre_tokenizers_[step](text, is_first, [&](std::string_view word) {
    // A word that begins further into the text is not first, even if only spaces come before it.
    const bool begins_later = word.data() > text.data() && word.data() < text.data() + text.size();
    return CutWords(word, step + 1, std::exchange(is_first, false) && !begins_later, sink);
  });
}

absl::StatusOr<std::vector<int32_t>> Tokenizer::IdsOf(std::string_view text, size_t needed) const {
  if (std::ssize(text) > kMaxTextBytes)
    return InvalidArgument("it has ", text.size(), " bytes, and a text may have ", kMaxTextBytes);
  RETURN_IF_ERROR(CheckUtf8(text));
  Charge copies;
  RETURN_IF_ERROR(copies.Add(static_cast<int64_t>(kMaxGrowth * text.size())));
  std::vector<int32_t> ids;
  absl::Status status;
  const auto encode_word = [&](std::string_view word) {
    Charge work;
    if (word.size() > kSpareBytes) status = work.Add(kWorkingBytesPerByte * std::ssize(word));
    if (status.ok()) model_->Encode(word, ids);
    return status.ok() && ids.size() < needed;
  };
  raw_tokens_.Split(text, ids, [&](std::string_view raw) {
    const std::optional<std::string> normal = Normalize(raw);
    if (!normal) {
      status = InvalidArgument("normalizing makes it over ", kMaxGrowth, " times as long");
      return false;
    }
    return normalized_tokens_.Split(*normal, ids, [&](std::string_view part) {
      return CutWords(part, 0, raw.data() == text.data() && part.data() == normal->data(),
                      encode_word);
    });
  });
  RETURN_IF_ERROR(status);
  return ids;
}

absl::StatusOr<Encoding> Tokenizer::Encode(std::string_view first,
                                           std::optional<std::string_view> second,
                                           int64_t max_length) const {
  const Template& form = second ? pair_ : single_;
  if (max_length < form.special_tokens())
    return InvalidArgument("its special tokens take ", form.special_tokens(),
                           " places, and the most that there may be is ", max_length);
  // How a pair is cut depends on which text is the longer.
  const size_t needed = second ? SIZE_MAX : max_length;
  ASSIGN_OR_RETURN(const std::vector<int32_t> first_ids, IdsOf(first, needed));
  ASSIGN_OR_RETURN(const std::vector<int32_t> second_ids, IdsOf(second.value_or(""), needed));
  return form.Apply(first_ids, second_ids, max_length);
}

}  // namespace tensorweir::tokenizer
