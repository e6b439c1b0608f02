// Rewrites a folder's JSON files: for a new head or another length, and for an export.
#pragma once

#include "core/formats/head.h"
#include "core/formats/huggingface/folder.h"

namespace tensorweir::huggingface {

inline constexpr char kModulesFile[] = "modules.json";
inline constexpr char kTokenizerFile[] = "tokenizer.json";
inline constexpr char kPreprocessorFile[] = "preprocessor_config.json";

// A folder may have these beside config.json.
inline constexpr const char* kSettingsFiles[] = {kModulesFile,
                                                 kTokenizerFile,
                                                 kPreprocessorFile,
                                                 "tokenizer_config.json",
                                                 "special_tokens_map.json",
                                                 "added_tokens.json",
                                                 "vocab.txt",
                                                 "sentence_bert_config.json",
                                                 "config_sentence_transformers.json"};

// Returns a string as JSON writes it.
std::string AsJson(std::string_view text);

// Returns whether config.json is that of a model with a head for classes or for a regression.
bool Classifies(const JsonField& config);
// Returns the names that config.json has for the classes, if it has one for each.
std::vector<std::string> ClassesOf(const JsonField& config);
// Returns whether the model's own head is one for this task.
bool HasHead(const JsonField& config, const NewHead& head);

// These two add to `edited`.
absl::Status EditForHead(Folder& folder, const NewHead& head, Folder::Texts& edited);
absl::Status EditForLength(Folder& folder, int64_t max_length, Folder::Texts& edited);

// Returns the files other than the weights that an export of the model has.
absl::StatusOr<Folder::Texts> SettingsToExport(Folder& folder);

}  // namespace tensorweir::huggingface
