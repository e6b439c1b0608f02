// DistilBERT.
#include "core/formats/huggingface/architectures.h"

namespace tensorweir::huggingface {
namespace {

constexpr BlockNames kBlock = {.query = "attention.q_lin",
                               .key = "attention.k_lin",
                               .value = "attention.v_lin",
                               .attention_output = "attention.out_lin",
                               .attention_norm = "sa_layer_norm",
                               .expand = "ffn.lin1",
                               .contract = "ffn.lin2",
                               .feed_forward_norm = "output_layer_norm"};

Hyperparameters ReadSizes(const JsonField& config) {
  return {.blocks = config["n_layers"].Count(),
          .width = config["dim"].Count(),
          .heads = config["n_heads"].Count(),
          .inner_width = config["hidden_dim"].Count(),
          .activation = config["activation"],
          .epsilon = 1e-12,
          .dropout = config["dropout"].Number(0.1),
          .attention_dropout = config["attention_dropout"].Number(0.1)};
}

int64_t MaxTokens(const JsonField& config) { return config["max_position_embeddings"].Count(); }

Encoded Encode(const Parts& parts, const Inputs& inputs) {
  const auto& [layers, config, base] = parts;
  Expr x = layers.Embedding(base + "embeddings.word_embeddings", inputs.ids,
                            config["vocab_size"].Count());
  x = x + layers.Embedding(base + "embeddings.position_embeddings", Positions(inputs.ids),
                           MaxTokens(config));
  x = layers.Dropout(layers.LayerNorm(base + "embeddings.LayerNorm", x), layers.sizes().dropout);
  return layers.Blocks(base + "transformer.layer.", kBlock, Layers::Norm::kAfter, x, inputs.mask,
                       /*attention_output_dropout=*/0);
}

Expr Classify(const Parts& parts, const Expr& first) {
  const Layers& layers = parts.layers;
  const Expr x = Op("Relu", {layers.Linear("pre_classifier", first, layers.sizes().width)});
  const double rate = parts.config["seq_classif_dropout"].Number(0.2);
  return layers.Linear("classifier", layers.Dropout(x, rate), kUnknown);
}

}  // namespace

const Architecture kDistilBert = {.base = "distilbert.",
                                  .first_tensor = "embeddings.word_embeddings.weight",
                                  .read_sizes = ReadSizes,
                                  .max_tokens = MaxTokens,
                                  .takes_type_ids = false,
                                  .pad_id = 0,
                                  .encode = Encode,
                                  .classify = Classify,
                                  .head = {"pre_classifier", "classifier"}};

}  // namespace tensorweir::huggingface
