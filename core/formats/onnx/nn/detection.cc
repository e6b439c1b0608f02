// What detectors do with boxes: pooling the regions inside them, and keeping the best.

#include "core/formats/onnx/nn/image.h"

namespace tensorweir::onnx_import {
namespace {

absl::Status PoolRegions(OnnxNode& n, const Expr& boxes, const Expr& images, NamedAttrs attrs) {
  attrs.emplace_back("spatial_scale", n.Float("spatial_scale", 1));
  const Expr y =
      Op("RoiPool", {ChannelsLast(Widen(n.input()), 2), Widen(boxes), images}, std::move(attrs));
  return n.Set(Cast(ChannelsFirst(y, 2), n.input().dtype()));
}

absl::Status RoiAlign(OnnxNode& n) {
  const std::string mode = n.String("mode", "avg");
  REQUIRE(mode == "avg" || mode == "max", "'mode' is ", Quote(mode), ", but must be avg or max");
  const std::string shift = n.String("coordinate_transformation_mode",
                                     n.opset() < 16 ? "output_half_pixel" : "half_pixel");
  REQUIRE(shift == "half_pixel" || shift == "output_half_pixel",
          "'coordinate_transformation_mode' is ", Quote(shift),
          ", but must be half_pixel or output_half_pixel");
  return PoolRegions(n, n.setting(1), n.input(2),
                     {{"bins", Dims{n.Int("output_height", 1), n.Int("output_width", 1)}},
                      {"method", mode == "avg" ? "mean" : "max_term"},
                      {"sampling_ratio", n.Int("sampling_ratio", 0)},
                      {"half_pixel", shift == "half_pixel"}});
}

absl::Status MaxRoiPool(OnnxNode& n) {
  const Expr rois = Fitted(n.setting(1), Dims{kUnknown, 5});
  return PoolRegions(n, SliceAxis(rois, 1, 1),
                     Cast(Squeeze(SliceAxis(rois, 1, 0, 1), {1}), DType::kInt64),
                     {{"bins", n.Ints("pooled_shape")}, {"method", "max_pixel"}});
}

absl::Status NonMaxSuppression(OnnxNode& n) {
  const auto setting = [&](int i, DType dtype) {
    return n.has_input(i) ? n.setting(i) : n.builder().Constant(Tensor::Vector(dtype, {}));
  };
  return n.Set(Op("NonMaxSuppressionByClass",
                  {Widen(n.input()), Widen(n.input(1)), setting(2, DType::kInt64),
                   setting(3, DType::kFloat32), setting(4, DType::kFloat32)},
                  {{"center_point_box", n.Flag("center_point_box")}}));
}

void Declare(Rules& rules) {
  rules.Add("RoiAlign", RoiAlign);
  rules.Add("MaxRoiPool", MaxRoiPool);
  rules.Add("NonMaxSuppression", NonMaxSuppression);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
