// The architectures whose graphs can be built, each of which has a file of its own.
#pragma once

#include <string>

#include "core/formats/huggingface/layers.h"

namespace tensorweir::huggingface {

// A text model has the first three of these, which are [batch, tokens]. A vision model has the
// last.
struct Inputs {
  Expr ids = {};
  Expr mask = {};
  Expr type_ids = {};
  Expr pixels = {};  // This is [batch, channels, height, width].
};

// Holds what the functions of an architecture build with.
struct Parts {
  const Layers& layers;
  JsonField config;
  std::string base;  // The names of the encoder's tensors start with this, which may be empty.
};

// These are the names of a classifier's linear layers. The first has the encoder's width, and is
// null if there is none.
struct HeadNames {
  const char* hidden;
  const char* output;
};

struct Architecture {
  // A model with a head has this before the names of its encoder's tensors.
  const char* base;
  // The encoder has this tensor, which shows whether the names have that prefix.
  const char* first_tensor;
  Hyperparameters (*read_sizes)(const JsonField& config);
  // Returns the most tokens that a text may have. It is null for a vision model.
  int64_t (*max_tokens)(const JsonField& config);
  bool takes_type_ids;
  int32_t pad_id;  // This holds unless config.json has another.
  // Returns the last hidden state.
  Encoded (*encode)(const Parts& parts, const Inputs& inputs);
  // Returns the logits that a classifier makes of its first token.
  Expr (*classify)(const Parts& parts, const Expr& first);
  HeadNames head;
};

extern const Architecture kBert;
extern const Architecture kDistilBert;
extern const Architecture kRoberta;  // XLM-R differs from it only in its tokenizer.
extern const Architecture kVit;

// RoBERTa is BERT with other positions, so it shares this.
Encoded EncodeAsBert(const Parts& parts, const Inputs& inputs, const Expr& positions);

// Returns [channels, height, width] of the pictures that a ViT takes.
Dims PictureShape(const JsonField& config);

}  // namespace tensorweir::huggingface
