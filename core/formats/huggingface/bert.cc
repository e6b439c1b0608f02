// BERT, which MiniLM, E5 and BGE are too.
#include "core/formats/huggingface/architectures.h"

namespace tensorweir::huggingface {
namespace {

constexpr BlockNames kBlock = {.query = "attention.self.query",
                               .key = "attention.self.key",
                               .value = "attention.self.value",
                               .attention_output = "attention.output.dense",
                               .attention_norm = "attention.output.LayerNorm",
                               .expand = "intermediate.dense",
                               .contract = "output.dense",
                               .feed_forward_norm = "output.LayerNorm"};

Expr Classify(const Parts& parts, const Expr& first) {
  const auto& [layers, config, base] = parts;
  const Expr pooled =
      Op("Tanh", {layers.Linear(base + "pooler.dense", first, layers.sizes().width)});
  const double rate = config["classifier_dropout"].Number(layers.sizes().dropout);
  return layers.Linear("classifier", layers.Dropout(pooled, rate), kUnknown);
}

}  // namespace

Encoded EncodeAsBert(const Parts& parts, const Inputs& inputs, const Expr& positions) {
  const auto& [layers, config, base] = parts;
  if (config["position_embedding_type"].String("absolute") != "absolute")
    config["position_embedding_type"].Unsupported("'absolute'");
  if (config["is_decoder"].Bool(false)) config["is_decoder"].Unsupported("encoders");
  const auto embed = [&](const char* table, const Expr& ids, const char* rows) {
    return layers.Embedding(absl::StrCat(base, "embeddings.", table), ids, config[rows].Count());
  };
  Expr x = embed("word_embeddings", inputs.ids, "vocab_size");
  x = x + embed("token_type_embeddings", inputs.type_ids, "type_vocab_size");
  x = x + embed("position_embeddings", positions, "max_position_embeddings");
  const double rate = layers.sizes().dropout;
  x = layers.Dropout(layers.LayerNorm(base + "embeddings.LayerNorm", x), rate);
  return layers.Blocks(base + "encoder.layer.", kBlock, Layers::Norm::kAfter, x, inputs.mask, rate);
}

const Architecture kBert = {
    .base = "bert.",
    .first_tensor = "embeddings.word_embeddings.weight",
    .read_sizes = [](const JsonField& config) { return ReadHyperparameters(config, 0.1); },
    .max_tokens = [](const JsonField& config) -> int64_t {
      return config["max_position_embeddings"].Count();
    },
    .takes_type_ids = true,
    .pad_id = 0,
    .encode =
        [](const Parts& parts, const Inputs& inputs) {
          return EncodeAsBert(parts, inputs, Positions(inputs.ids));
        },
    .classify = Classify,
    .head = {"bert.pooler.dense", "classifier"}};

}  // namespace tensorweir::huggingface
