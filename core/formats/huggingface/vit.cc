// The vision transformer, whose tokens are the patches of a picture, after one for its class.
#include "core/formats/huggingface/architectures.h"

namespace tensorweir::huggingface {
namespace {

constexpr BlockNames kBlock = {.query = "attention.attention.query",
                               .key = "attention.attention.key",
                               .value = "attention.attention.value",
                               .attention_output = "attention.output.dense",
                               .attention_norm = "layernorm_before",
                               .expand = "intermediate.dense",
                               .contract = "output.dense",
                               .feed_forward_norm = "layernorm_after"};

// A size is one number for both sides, or a height and a width.
Dims SidesOf(const JsonField& size) {
  const std::vector<JsonField> sides = size.is_list() ? size.Items() : std::vector{size, size};
  if (sides.size() == 2 && sides[0].Count() > 0 && sides[1].Count() > 0)
    return {sides[0].Count(), sides[1].Count()};
  size.MustBe("a positive size, or two");
  return {1, 1};
}

Encoded Encode(const Parts& parts, const Inputs& inputs) {
  const auto& [layers, config, base] = parts;
  GraphBuilder& b = *inputs.pixels.builder;
  const Dims picture = PictureShape(config);
  const Dims patch = SidesOf(config["patch_size"]);
  const int64_t width = layers.sizes().width;
  const auto weight = [&](const char* name, const Dims& shape) {
    return layers.weights().Get(absl::StrCat(base, "embeddings.", name), shape);
  };
  const Expr filter =
      weight("patch_embeddings.projection.weight", {width, picture[0], patch[0], patch[1]});
  const Expr projected =
      Op("Conv2D", {Transposed(inputs.pixels, {0, 2, 3, 1}), Transposed(filter, {2, 3, 1, 0})},
         {{"strides", Dims{1, patch[0], patch[1], 1}}, {"padding", std::string("VALID")}}) +
      weight("patch_embeddings.projection.bias", {width});
  const int64_t count = (picture[1] / patch[0]) * (picture[2] / patch[1]);
  const Expr patches = Reshape(projected, b.Ints({-1, count, width}));
  const Expr first = Op("ExpandDims", {ZerosLike(FirstToken(patches)), Int(patches, 1)}) +
                     weight("cls_token", {1, 1, width});
  const Expr x = Op("ConcatV2", {first, patches, Int(patches, 1)}) +
                 weight("position_embeddings", {1, count + 1, width});
  const double rate = layers.sizes().dropout;
  const auto [all, class_token] =
      layers.Blocks(base + "encoder.layer.", kBlock, Layers::Norm::kBefore, layers.Dropout(x, rate),
                    /*mask=*/{}, rate);
  return {layers.LayerNorm(base + "layernorm", all),
          layers.LayerNorm(base + "layernorm", class_token)};
}

}  // namespace

Dims PictureShape(const JsonField& config) {
  const Dims sides = SidesOf(config["image_size"]);
  return {config["num_channels"].Count(3), sides[0], sides[1]};
}

const Architecture kVit = {
    .base = "vit.",
    .first_tensor = "embeddings.cls_token",
    .read_sizes = [](const JsonField& config) { return ReadHyperparameters(config, 0); },
    .max_tokens = nullptr,
    .takes_type_ids = false,
    .pad_id = 0,
    .encode = Encode,
    .classify =
        [](const Parts& parts, const Expr& first) {
          return parts.layers.Linear("classifier", first, kUnknown);
        },
    .head = {nullptr, "classifier"}};

}  // namespace tensorweir::huggingface
