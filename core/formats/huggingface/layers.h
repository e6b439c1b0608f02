// The layers that transformer encoders are made of.
#pragma once

#include <string>

#include "core/formats/huggingface/weights.h"
#include "core/ops/support/backprop.h"  // IWYU pragma: export

namespace tensorweir::huggingface {

// Holds the sizes and rates of an encoder, whatever its config.json calls them.
struct Hyperparameters {
  int64_t blocks;
  int64_t width;
  int64_t heads;
  int64_t inner_width;
  JsonField activation;
  double epsilon;
  double dropout;
  double attention_dropout;
};

// Reads them by the names that BERT has. `dropout` stands in for rates that are not given.
Hyperparameters ReadHyperparameters(const JsonField& config, double dropout);

// These are the names of one block's layers, after the block's own.
struct BlockNames {
  const char* query;
  const char* key;
  const char* value;
  const char* attention_output;
  const char* attention_norm;
  const char* expand;
  const char* contract;
  const char* feed_forward_norm;
};

// Holds the result of an encoder's blocks.
struct Encoded {
  Expr all;  // This is [batch, tokens, width].
  // This is all[:, 0], from a last block that computes no other token. A classifier needs no more.
  Expr first;
};

// Adds layers to a graph. Activations are [batch, tokens, width], or [batch, width] in a head. A
// layer's `name` is what its tensors' names start with, such as "pooler.dense".
class Layers {
 public:
  // Dropout is left out unless the layers are for training.
  Layers(Weights& weights, GraphBuilder& builder, const Hyperparameters& sizes, bool is_training)
      : weights_(weights), builder_(builder), sizes_(sizes), is_training_(is_training) {}

  Weights& weights() const { return weights_; }
  const Hyperparameters& sizes() const { return sizes_; }

  // `outputs` may be kUnknown. The layer has a bias if the file has one.
  Expr Linear(const std::string& name, const Expr& x, int64_t outputs) const;
  Expr LayerNorm(const std::string& name, const Expr& x) const;
  Expr Dropout(const Expr& x, double rate) const;
  // Returns the rows at `ids` of a table, which must have so many.
  Expr Embedding(const std::string& name, const Expr& ids, int64_t rows) const;

  // Runs all the blocks, whose names are `prefix` and a number. BERT's normalize after each sum,
  // and ViT's before each layer. `mask` is 0 for padding, and is absent if there is none.
  enum class Norm : bool { kAfter, kBefore };
  Encoded Blocks(const std::string& prefix, const BlockNames& names, Norm norm, Expr x,
                 const Expr& mask, double attention_output_dropout) const;

 private:
  // The result has a token for each of `askers`, which are some of those of `x`.
  Expr SelfAttention(const std::string& block, const BlockNames& names, const Expr& askers,
                     const Expr& x, const Expr& mask_bias) const;
  Expr Activation(const Expr& x) const;

  Weights& weights_;
  GraphBuilder& builder_;
  const Hyperparameters& sizes_;
  const bool is_training_;
};

// Returns x, which is then known to have this shape.
inline Expr Shaped(const Expr& x, const Dims& shape) {
  return Op("EnsureShape", {x}, {{"shape", PartialShape(shape)}});
}
inline Expr Transposed(const Expr& x, const Dims& order) {
  return Op("Transpose", {x, x.builder->Ints(order)});
}
inline Expr Int(const Expr& like, int32_t value) {
  return like.builder->Scalar(DType::kInt32, value);
}
// Returns the positions 0, 1, 2 and so on of the tokens in ids [batch, tokens].
inline Expr Positions(const Expr& ids) {
  return Range(Int(ids, 0), Op("GatherV2", {ShapeOf(ids), Int(ids, 1), Int(ids, 0)}));
}
// Returns x[:, 0].
Expr FirstToken(const Expr& x);

}  // namespace tensorweir::huggingface
