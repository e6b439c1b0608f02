#include "core/formats/huggingface/layers.h"

#include <cmath>
#include <numbers>

#include "core/ops/support/dims.h"

namespace tensorweir::huggingface {

Hyperparameters ReadHyperparameters(const JsonField& config, double dropout) {
  return {.blocks = config["num_hidden_layers"].Count(),
          .width = config["hidden_size"].Count(),
          .heads = config["num_attention_heads"].Count(),
          .inner_width = config["intermediate_size"].Count(),
          .activation = config["hidden_act"],
          .epsilon = config["layer_norm_eps"].Number(1e-12),
          .dropout = config["hidden_dropout_prob"].Number(dropout),
          .attention_dropout = config["attention_probs_dropout_prob"].Number(dropout)};
}

Expr FirstToken(const Expr& x) {
  GraphBuilder& b = *x.builder;
  return Op("StridedSlice", {x, b.Ints({0, 0}), b.Ints({0, 1}), b.Ints({1, 1})},
            {{"end_mask", int64_t{1}}, {"shrink_axis_mask", int64_t{2}}});
}

Expr Layers::Linear(const std::string& name, const Expr& x, int64_t outputs) const {
  const Expr matrix = weights_.Get(name + ".weight", Dims{outputs, x.shape().dim(-1)});
  const Expr y = x.shape().rank() == 2 ? Op("MatMul", {x, matrix}, {{"transpose_b", true}})
                                       : Op("BatchMatMulV2", {x, matrix}, {{"adj_y", true}});
  if (!weights_.Has(name + ".bias")) return y;
  return y + weights_.Get(name + ".bias", Dims{matrix.shape().dim(0)});
}

Expr Layers::LayerNorm(const std::string& name, const Expr& x) const {
  const auto mean = [&](const Expr& values) {
    return Op("Mean", {values, builder_.Ints({-1})}, {{"keep_dims", true}});
  };
  // The first BERT checkpoints have the names that TensorFlow gave them.
  const bool is_old = weights_.Has(name + ".gamma");
  const Expr scale = weights_.Get(name + (is_old ? ".gamma" : ".weight"), Dims{sizes_.width});
  const Expr shift = weights_.Get(name + (is_old ? ".beta" : ".bias"), Dims{sizes_.width});
  const Expr centered = x - mean(x);
  return centered * Op("Rsqrt", {sizes_.epsilon + mean(centered * centered)}) * scale + shift;
}

Expr Layers::Dropout(const Expr& x, double rate) const {
  return is_training_ && rate != 0 ? Op("Dropout", {x, builder_.Scalar(DType::kFloat32, rate)}) : x;
}

Expr Layers::Embedding(const std::string& name, const Expr& ids, int64_t rows) const {
  return Op("GatherV2",
            {weights_.Get(name + ".weight", Dims{rows, sizes_.width}), ids, Int(ids, 0)});
}

Expr Layers::Activation(const Expr& x) const {
  using std::numbers::pi;
  const std::string_view name = sizes_.activation.String("gelu");
  if (name == "relu") return Op("Relu", {x});
  if (name == "silu" || name == "swish") return x * Op("Sigmoid", {x});
  if (name == "gelu_new" || name == "gelu_pytorch_tanh" || name == "gelu_fast")
    return 0.5 * x * (1 + Op("Tanh", {std::sqrt(2 / pi) * (x + 0.044715 * x * x * x)}));
  if (name != "gelu") sizes_.activation.Unsupported("gelu, gelu_new, relu and silu");
  return 0.5 * x * (1 + Op("Erf", {std::sqrt(0.5) * x}));
}

Expr Layers::SelfAttention(const std::string& block, const BlockNames& names, const Expr& askers,
                           const Expr& x, const Expr& mask_bias) const {
  const int64_t head_width = sizes_.width / sizes_.heads;
  const auto split_of = [&](const Expr& tokens) {
    return Join({Head(ShapeOf(tokens), Int(x, 2)), builder_.Ints({sizes_.heads, head_width})});
  };
  const Expr split = split_of(x);
  const auto heads_of = [&](const char* name, const Expr& tokens, const Expr& shape) {
    return Transposed(Reshape(Linear(block + name, tokens, sizes_.width), shape), {0, 2, 1, 3});
  };
  const Expr queries =
      heads_of(names.query, askers, askers.edge == x.edge ? split : split_of(askers));
  Expr scores = 1 / std::sqrt(static_cast<double>(head_width)) *
                Op("BatchMatMulV2", {queries, heads_of(names.key, x, split)}, {{"adj_y", true}});
  if (mask_bias) scores = scores + mask_bias;
  const Expr shares = Dropout(Op("Softmax", {scores}), sizes_.attention_dropout);
  const Expr mixed =
      Transposed(Op("BatchMatMulV2", {shares, heads_of(names.value, x, split)}), {0, 2, 1, 3});
  return Linear(block + names.attention_output,
                Shaped(Reshape(mixed, ShapeOf(askers)), {kUnknown, kUnknown, sizes_.width}),
                sizes_.width);
}

Encoded Layers::Blocks(const std::string& prefix, const BlockNames& names, Norm norm, Expr x,
                       const Expr& mask, double attention_output_dropout) const {
  // This leaves a share of exactly zero, and no NaN in a row that is all padding.
  constexpr double kMaskedScore = -1e30;
  Expr mask_bias;
  if (mask) {
    const Expr row = kMaskedScore * Cast(IsZero(mask), DType::kFloat32);
    mask_bias = Op("ExpandDims", {Op("ExpandDims", {row, Int(x, 1)}), Int(x, 1)});
  }
  const auto run_block = [&](int64_t number, const Expr& input, bool is_first_alone) {
    const std::string block = absl::StrCat(prefix, number, ".");
    const auto wanted = [&](const Expr& tokens) {
      return is_first_alone ? Op("ExpandDims", {FirstToken(tokens), Int(tokens, 1)}) : tokens;
    };
    const auto normed = [&](Norm place, const char* name, const Expr& tokens) {
      return norm == place ? LayerNorm(block + name, tokens) : tokens;
    };
    const Expr seen = normed(Norm::kBefore, names.attention_norm, input);
    const Expr attended = SelfAttention(block, names, wanted(seen), seen, mask_bias);
    const Expr y = normed(Norm::kAfter, names.attention_norm,
                          Dropout(attended, attention_output_dropout) + wanted(input));
    const Expr inner =
        Linear(block + names.expand, normed(Norm::kBefore, names.feed_forward_norm, y),
               sizes_.inner_width);
    const Expr fed = Linear(block + names.contract, Activation(inner), sizes_.width);
    return normed(Norm::kAfter, names.feed_forward_norm, Dropout(fed, sizes_.dropout) + y);
  };
  if (sizes_.blocks == 0) return {x, FirstToken(x)};
  const int64_t last = sizes_.blocks - 1;
  for (int64_t i = 0; i < last && builder_.status().ok(); ++i) x = run_block(i, x, false);
  return {run_block(last, x, false), FirstToken(run_block(last, x, true))};
}

}  // namespace tensorweir::huggingface
