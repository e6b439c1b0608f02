// RoBERTa and XLM-R.
#include "core/formats/huggingface/architectures.h"

namespace tensorweir::huggingface {
namespace {

constexpr int32_t kPadId = 1;

// Positions count on from the id of padding, which is the position of padding too.
Encoded Encode(const Parts& parts, const Inputs& inputs) {
  const int32_t pad = parts.config["pad_token_id"].Count(kPadId);
  const Expr is_token = AsInts(Op("NotEqual", {inputs.ids, ScalarLike(inputs.ids, pad)}));
  const Expr positions = pad + Op("Cumsum", {is_token, Int(is_token, 1)}) * is_token;
  return EncodeAsBert(parts, {inputs.ids, inputs.mask, Int(is_token, 0)}, positions);
}

Expr Classify(const Parts& parts, const Expr& first) {
  const Layers& layers = parts.layers;
  const double rate = parts.config["classifier_dropout"].Number(layers.sizes().dropout);
  const Expr x =
      layers.Linear("classifier.dense", layers.Dropout(first, rate), layers.sizes().width);
  return layers.Linear("classifier.out_proj", layers.Dropout(Op("Tanh", {x}), rate), kUnknown);
}

int64_t MaxTokens(const JsonField& config) {
  return int64_t{config["max_position_embeddings"].Count()} - config["pad_token_id"].Count(kPadId) -
         1;
}

}  // namespace

const Architecture kRoberta = {
    .base = "roberta.",
    .first_tensor = "embeddings.word_embeddings.weight",
    .read_sizes = [](const JsonField& config) { return ReadHyperparameters(config, 0.1); },
    .max_tokens = MaxTokens,
    .takes_type_ids = false,
    .pad_id = kPadId,
    .encode = Encode,
    .classify = Classify,
    .head = {"classifier.dense", "classifier.out_proj"}};

}  // namespace tensorweir::huggingface
