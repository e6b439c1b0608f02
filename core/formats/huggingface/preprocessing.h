// The nodes that turn texts or picture files into an encoder's inputs.
#pragma once

#include "core/formats/huggingface/architectures.h"
#include "core/formats/huggingface/folder.h"

namespace tensorweir::huggingface {

// These are the tensors that a text model's tokenizer makes.
inline constexpr const char* kTokenInputs[] = {"input_ids", "attention_mask", "token_type_ids"};

struct Preprocessed {
  // Each of these can be fed. They are placeholders if the folder does not say how to make them.
  Inputs tensors;
  // These placeholders of strings are absent then. `pair` may be left unfed.
  Expr source = {};
  Expr pair = {};
};

absl::StatusOr<Preprocessed> PreprocessText(Folder& folder, const Architecture& architecture,
                                            GraphBuilder& builder);
Preprocessed PreprocessPictures(Folder& folder, GraphBuilder& builder);

// Adds the placeholders "PREFIXtext" and "PREFIXtext_pair", and tokenizes them. The model has room
// for `max_tokens`, and pads with `pad_id` unless config.json has another.
absl::StatusOr<Preprocessed> Tokenize(Folder& folder, const std::string& prefix, int64_t max_tokens,
                                      int32_t pad_id, GraphBuilder& builder);
// Returns [batch, height, width, 3] of the picture files, as preprocessor_config.json scales them.
Expr DecodePictures(const JsonField& settings, const Expr& files, const Dims& sides);

inline Expr Placeholder(GraphBuilder& builder, std::string name, DType dtype, const Dims& shape) {
  return builder.NamedOp(std::move(name), "Placeholder", {},
                         {{"dtype", dtype}, {"shape", PartialShape(shape)}});
}

}  // namespace tensorweir::huggingface
