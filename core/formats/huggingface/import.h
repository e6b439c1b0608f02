// Builds the graph of a Hugging Face folder: config.json, safetensors, and a tokenizer or the
// settings for pictures.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files/files.h"
#include "core/formats/checkpoints/checkpoint.h"
#include "core/graph/graph.h"

namespace tensorweir::huggingface {

inline constexpr char kConfigFile[] = "config.json";
inline constexpr char kSaveAsSafetensors[] =
    "save_pretrained of transformers writes that, from pytorch_model.bin too";
// These are the tensors that a text model's tokenizer makes.
inline constexpr const char* kTokenInputs[] = {"input_ids", "attention_mask", "token_type_ids"};

struct Imported {
  // The key of an input or an output is its node's name.
  struct Signature {
    std::vector<Edge> inputs;
    std::vector<Edge> outputs;
  };

  std::map<std::string, Signature> signatures;
  NamedTensors weights;
  std::vector<std::string> warnings;
};

// Returns whether the folder has config.json and weights in safetensors.
bool IsModelFolder(const Files& files, const std::string& folder);
// Returns whether it is such a folder, of an architecture that Import builds.
bool IsKnownModel(const Files& files, const std::string& folder);

absl::StatusOr<Imported> Import(const Files& files, const std::string& folder, Graph& graph);

}  // namespace tensorweir::huggingface
