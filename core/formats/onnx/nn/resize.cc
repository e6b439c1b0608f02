// Changing the sizes of images: by resampling, by cropping and padding, and by moving blocks.

#include "core/formats/onnx/nn/image.h"

namespace tensorweir::onnx_import {
namespace {

Expr Empty(OnnxNode& n, DType dtype) { return n.builder().Constant(Tensor::Vector(dtype, {})); }

// Upsample, and Resize in opset 10, have one way to place their samples.
absl::Status Upsample(OnnxNode& n) {
  const std::vector<float> listed = n.Floats("scales");
  const Expr scales = n.has_attr("scales")
                          ? n.builder().Constant(Tensor::Of<float>({std::ssize(listed)}, listed))
                          : n.setting(1);
  RETURN_IF_ERROR(n.builder().status());
  const std::string mode = n.String("mode", "nearest");
  return n.Set(Op("Resample",
                  {n.input(), Empty(n, scales.dtype()), scales, Empty(n, DType::kInt64)},
                  {{"mode", mode == "bilinear" ? "linear" : mode},
                   {"coordinate_transformation_mode", "asymmetric"},
                   {"nearest_mode", "ceil_if_shrinking"}}));
}

absl::Status Resize(OnnxNode& n) {
  if (n.opset() < 11) return Upsample(n);
  NamedAttrs attrs = {{"axes", n.Ints("axes")},
                      {"antialias", n.Flag("antialias")},
                      {"exclude_outside", n.Flag("exclude_outside")},
                      {"cubic_coeff_a", n.Float("cubic_coeff_a", -0.75F)},
                      {"extrapolation_value", n.Float("extrapolation_value", 0)}};
  for (const char* name :
       {"mode", "nearest_mode", "coordinate_transformation_mode", "keep_aspect_ratio_policy"}) {
    if (n.has_attr(name)) attrs.emplace_back(name, n.String(name));
  }
  const bool crops = n.String("coordinate_transformation_mode") == "tf_crop_and_resize";
  const auto setting = [&](int i, bool is_used, DType dtype) {
    if (!n.has_input(i)) return Empty(n, dtype);
    const Expr value = n.setting(i);
    return is_used && value.shape().size() != 0 ? Cast(value, dtype) : Empty(n, dtype);
  };
  const DType real = crops && n.has_input(1) && n.input(1).dtype() == DType::kFloat64
                         ? DType::kFloat64
                         : DType::kFloat32;
  return n.Set(Op(
      "Resample",
      {n.input(), setting(1, crops, real), setting(2, true, real), setting(3, true, DType::kInt64)},
      attrs));
}

absl::Status CenterCropPad(OnnxNode& n) {
  const Expr x = n.input();
  ASSIGN_OR_RETURN(const int rank, RankOf(x));
  ASSIGN_OR_RETURN(const Dims axes, NormalizeAxes(n.Ints("axes", AxisRange(0, rank)), rank));
  const Sizes wanted = ElementsOf(n.input(1), static_cast<int>(axes.size()));
  Sizes shape = DimsOf(x, 0, rank);
  Sizes begin(rank, 0);
  Sizes kept(rank, -1);
  Sizes margins(size_t{2} * rank, 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = axes[i];
    const Size excess = (shape[axis] - wanted[i]).AtLeast(0);
    const Size lack = (wanted[i] - shape[axis]).AtLeast(0);
    begin[axis] = excess / 2;
    kept[axis] = (shape[axis] - excess).AtLeast(0);
    // A negative size gives a negative margin, which Pad refuses.
    margins[2 * axis] = lack / 2;
    margins[2 * axis + 1] = wanted[i] - kept[axis] - lack / 2;
    shape[axis] = wanted[i];
  }
  const Expr part = Op("Slice", {x, Pack(x, begin), Pack(x, kept)});
  return n.Set(Shaped(Op("Pad", {part, Reshape(Pack(x, margins), Dims{rank, 2})}), shape));
}

absl::Status MoveBlocks(OnnxNode& n, bool to_depth) {
  const int64_t block = n.RequiredInt("blocksize");
  REQUIRE(block > 0 && block <= INT32_MAX, "'blocksize' is ", block, ", but must be from 1 to ",
          INT32_MAX);
  const std::string mode = n.String("mode", "DCR");
  REQUIRE(mode == "DCR" || mode == "CRD", "'mode' is ", Quote(mode), ", but must be DCR or CRD");
  const Expr x = Fitted(n.input(), PartialShape::OfRank(4));
  if (block == 1) return n.Set(x);
  if (mode == "DCR") {
    const Expr y = Op(to_depth ? "SpaceToDepth" : "DepthToSpace", {ChannelsLast(x, 2)},
                      {{"block_size", block}});
    return n.Set(ChannelsFirst(y, 2));
  }
  const Expr image = ChannelsLast(x, 2);
  const Sizes s = DimsOf(image, 0, 4);
  if (to_depth) {
    const Size height = s[1] / block;
    const Size width = s[2] / block;
    const Expr blocks =
        Transpose(Reshaped(image, {s[0], height, block, width, block, s[3]}), {0, 1, 3, 5, 2, 4});
    return n.Set(ChannelsFirst(Reshaped(blocks, {s[0], height, width, s[3] * block * block}), 2));
  }
  const Size depth = s[3] / (block * block);
  const Expr blocks =
      Transpose(Reshaped(image, {s[0], s[1], s[2], depth, block, block}), {0, 1, 4, 2, 5, 3});
  return n.Set(ChannelsFirst(Reshaped(blocks, {s[0], s[1] * block, s[2] * block, depth}), 2));
}

absl::Status Col2Im(OnnxNode& n) {
  const Expr x = Fitted(n.input(), PartialShape::OfRank(3));
  const int64_t listed =
      std::max({n.input(1).shape().size(), n.input(2).shape().size(), std::ssize(n.Ints("strides")),
                std::ssize(n.Ints("dilations")), std::ssize(n.Ints("pads")) / 2});
  if (listed < 1 || listed > kMaxSpatialAxes)
    return Unimplemented("needs the model to settle a number of spatial axes from 1 to ",
                         kMaxSpatialAxes);
  const int axes = static_cast<int>(listed);
  const Sizes size = ElementsOf(n.input(1), axes);
  ASSIGN_OR_RETURN(const Window window, Window::Read(n, ElementsOf(n.input(2), axes)));
  Sizes windows;
  Sizes padded;
  for (int i = 0; i < axes; ++i) {
    windows.push_back(window.Count(i, size[i]));
    padded.push_back(size[i] + window.before[i] + window.after[i]);
  }
  const Size batch = DimOf(x, 0);
  const Size taps = Product(window.kernel);
  const Size channels = taps.is_known() && taps.number() > 0
                            ? DimOf(x, 1) / taps.number()
                            : Size(Op("FloorDiv", {Dim(x, 1), taps.AsExpr(x)}));
  const Expr patches = Transpose(Reshaped(x, Chain({batch, channels, taps}, windows)),
                                 Join({0}, AxisRange(3, axes + 3), {2, 1}));
  const Expr sums =
      Op("SumPatches", {patches, Pack(x, padded), Pack(x, window.kernel)}, window.PatchOptions());
  const Expr image = Shaped(sums, Chain({batch}, padded, {channels}));
  return n.Set(ChannelsFirst(CropImage(image, window.before, size), axes));
}

void Declare(Rules& rules) {
  rules.Add("Resize", Resize);
  rules.Add("Upsample", Upsample);
  rules.Add("CenterCropPad", CenterCropPad);
  rules.Add("DepthToSpace", [](OnnxNode& n) { return MoveBlocks(n, /*to_depth=*/false); });
  rules.Add("SpaceToDepth", [](OnnxNode& n) { return MoveBlocks(n, /*to_depth=*/true); });
  rules.Add("Col2Im", Col2Im);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
