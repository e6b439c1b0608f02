// Puts the preprocessing of Hugging Face's files before an ONNX model, and their pooling or their
// labels after it.
#pragma once

#include "core/formats/huggingface/folder.h"
#include "core/formats/huggingface/import.h"
#include "core/formats/onnx/import.h"

namespace tensorweir::huggingface {

class OnnxAdapter {
 public:
  // The files are those beside the model, or beside its folder if that is called "onnx".
  OnnxAdapter(const Files& files, const std::string& model, int64_t max_length);

  // Returns the settings for a model that is to learn from pictures: those of its folder, or else
  // those of ImageNet's classifiers.
  absl::StatusOr<std::string> PictureSettings() const;

  // Does OnnxOptions::preprocess. A tokenizer that cannot be used is only a warning, since the
  // model still takes tensors.
  absl::StatusOr<OnnxDefaults> Preprocess(GraphBuilder& builder, const OnnxModel& model);

  // Returns the inputs that Preprocess has added, `text` or `image`, if it has added any.
  Imported::Ports Sources(const Graph& graph, bool with_pair = false) const;
  // Adds what the files say to make of a text model's outputs, and returns the signatures for
  // texts. `results` are their outputs if those are known, and may be empty.
  std::map<std::string, Imported::Signature> AddTextSignatures(Graph& graph, const OnnxModel& model,
                                                               Imported::Ports results);

  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  absl::StatusOr<OnnxDefaults> PreprocessText(GraphBuilder& builder, const OnnxModel& model);
  absl::StatusOr<OnnxDefaults> PreprocessPictures(GraphBuilder& builder, const OnnxModel& model);
  Imported::Ports AddResults(GraphBuilder& builder, const Graph& graph, const OnnxModel& model);

  const Files& files_;
  const std::string path_;
  const int64_t max_length_;
  std::optional<Folder> folder_;
  std::string mask_;  // This names the tokenizer's mask, if the model takes texts.
  std::vector<std::string> warnings_;
};

}  // namespace tensorweir::huggingface
