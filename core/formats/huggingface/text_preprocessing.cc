#include <algorithm>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/formats/huggingface/import.h"
#include "core/formats/huggingface/preprocessing.h"
#include "core/formats/tokenizer/tokenizer.h"
#include "core/ops/ml/utf8.h"
#include "rapidjson/writer.h"

namespace tensorweir::huggingface {
namespace {

constexpr char kTokenizerFile[] = "tokenizer.json";
constexpr char kVocabularyFile[] = "vocab.txt";

std::string AsJson(std::string_view text) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer(buffer).String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
  return {buffer.GetString(), buffer.GetSize()};
}

const char* AsJson(bool value) { return value ? "true" : "false"; }

// Older BERT folders have only a list of tokens. This returns the tokenizer.json that stands for
// it.
absl::StatusOr<std::string> WordPieceJson(Folder& folder, std::string& warning) {
  ASSIGN_OR_RETURN(const std::string file, folder.files().Read(folder.PathOf(kVocabularyFile)));
  if (!CheckUtf8(file).ok())
    return InvalidArgument("file ", Quote(folder.PathOf(kVocabularyFile)), " is not UTF-8");
  Charge charge;
  RETURN_IF_ERROR(charge.Add(64 * std::ssize(file)));
  const JsonField settings = folder.Settings("tokenizer_config.json");
  std::vector<std::string_view> tokens =
      absl::StrSplit(absl::StripSuffix(absl::StripPrefix(file, "\xEF\xBB\xBF"), "\n"), '\n');
  const std::vector<JsonField> more = folder.Settings("added_tokens.json").Members();
  // The file has no checksum, and a model's table may have spare rows. Rounding its size up leaves
  // only a few.
  constexpr int64_t kUsualSpareRows = 128;
  if (const int64_t rows = folder.Settings(kConfigFile)["vocab_size"].Count();
      std::ssize(tokens) + std::ssize(more) + kUsualSpareRows < rows) {
    warning = absl::StrCat("vocab.txt has ", tokens.size(), " tokens, and the model has ", rows);
    if (!file.ends_with('\n'))
      return Corrupt(folder.PathOf(kVocabularyFile), "it is cut short: ", warning);
    warning += "; it may be cut short";
  }
  std::string vocabulary;
  for (size_t id = 0; id < tokens.size(); ++id) {
    absl::ConsumeSuffix(&tokens[id], "\r");
    absl::StrAppend(&vocabulary, id == 0 ? "" : ",", AsJson(tokens[id]), ":", id);
  }
  std::string added;
  const auto add = [&](std::string_view token, int64_t id, bool is_normalized) {
    absl::StrAppend(&added, added.empty() ? "" : ",", R"({"content":)", AsJson(token), R"(,"id":)",
                    id, R"(,"normalized":)", AsJson(is_normalized), "}");
  };
  // Returns the token's text and id, in JSON.
  const auto special = [&](const char* key, std::string_view usual) {
    const JsonField given = settings[key];
    const std::string_view token = (given.is_object() ? given["content"] : given).String(usual);
    const int64_t id = std::ranges::find(tokens, token) - tokens.begin();
    if (id < std::ssize(tokens)) add(token, id, /*is_normalized=*/false);
    return std::pair(AsJson(token), id < std::ssize(tokens) ? absl::StrCat(id) : "null");
  };
  for (const JsonField& entry : more) add(entry.key(), entry.Count(), /*is_normalized=*/true);
  special("pad_token", "[PAD]");
  special("mask_token", "[MASK]");
  const auto unknown = special("unk_token", "[UNK]");
  const auto first = special("cls_token", "[CLS]");
  const auto last = special("sep_token", "[SEP]");
  const bool lowers = settings["do_lower_case"].Bool(true);
  return absl::StrCat(
      R"({"added_tokens":[)", added, R"(],"normalizer":{"type":"BertNormalizer","lowercase":)",
      AsJson(lowers), R"(,"strip_accents":)", AsJson(settings["strip_accents"].Bool(lowers)),
      R"(,"handle_chinese_chars":)", AsJson(settings["tokenize_chinese_chars"].Bool(true)),
      R"(},"pre_tokenizer":{"type":"BertPreTokenizer"},)",
      R"("post_processor":{"type":"BertProcessing","cls":[)", first.first, ",", first.second,
      R"(],"sep":[)", last.first, ",", last.second, R"(]},"model":{"unk_token":)", unknown.first,
      R"(,"vocab":{)", vocabulary, "}}}");
}

// The limit of sentence-transformers replaces that of the tokenizer, which may be a huge float.
int64_t MaxLength(Folder& folder, const Architecture& architecture) {
  const auto positions = static_cast<double>(architecture.max_tokens(folder.Settings(kConfigFile)));
  const double limit = folder.Settings("sentence_bert_config.json")["max_seq_length"].Number(
      folder.Settings("tokenizer_config.json")["model_max_length"].Number(positions));
  return static_cast<int64_t>(limit >= 1 && limit < positions ? limit : positions);
}

// Does to the texts what sentence-transformers does before it tokenizes them.
Expr AsSentences(Folder& folder, Expr text, bool takes_prompt) {
  const JsonField settings = folder.Settings("config_sentence_transformers.json");
  if (const JsonField name = settings["default_prompt_name"]; name && takes_prompt) {
    const std::string prompt(settings["prompts"][name.String()].String());
    text = Op("Add", {text.builder->Constant(Tensor::Of<std::string>({}, {prompt})), text});
  }
  if (!folder.Settings("sentence_bert_config.json")["do_lower_case"].Bool(false)) return text;
  return Op("StringLower", {text}, {{"encoding", std::string("utf-8")}});
}

}  // namespace

absl::StatusOr<Preprocessed> PreprocessText(Folder& folder, const Architecture& architecture,
                                            GraphBuilder& builder) {
  Preprocessed result;
  Expr* const tensors[] = {&result.tensors.ids, &result.tensors.mask, &result.tensors.type_ids};
  const bool is_whole = folder.Has(kTokenizerFile);
  if (!is_whole && !folder.Has(kVocabularyFile)) {
    for (int i = 0; i < (architecture.takes_type_ids ? 3 : 2); ++i)
      *tensors[i] = Placeholder(builder, kTokenInputs[i], DType::kInt64, {kUnknown, kUnknown});
    return result;
  }
  const std::string file = folder.PathOf(is_whole ? kTokenizerFile : kVocabularyFile);
  ASSIGN_OR_RETURN(std::string json,
                   is_whole ? folder.files().Read(file) : WordPieceJson(folder, result.warning));
  // The op reads it again at its first run, which is too late to refuse the model.
  RETURN_IF_ERROR(tokenizer::Tokenizer::Read(file, json).status());
  RETURN_IF_ERROR(builder.edit().Hold(std::ssize(json)));
  result.source = Placeholder(builder, "text", DType::kString, {kUnknown});
  result.pair = builder.NamedOp("text_pair", "PlaceholderWithDefault",
                                {builder.Constant(Tensor::Of<std::string>({0}, {}))},
                                {{"shape", PartialShape(Dims{kUnknown})}});
  const int64_t pad_id = folder.Settings(kConfigFile)["pad_token_id"].Count(architecture.pad_id);
  const Expr encoded = Op("EncodeText",
                          {AsSentences(folder, result.source, /*takes_prompt=*/true),
                           AsSentences(folder, result.pair, /*takes_prompt=*/false)},
                          {{"tokenizer", std::move(json)},
                           {"max_length", MaxLength(folder, architecture)},
                           {"pad_id", pad_id}});
  for (int i = 0; i < 3; ++i)
    *tensors[i] = builder.NamedOp(kTokenInputs[i], "Identity", {encoded.output(i)});
  return result;
}

}  // namespace tensorweir::huggingface
