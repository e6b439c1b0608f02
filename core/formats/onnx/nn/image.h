// What the rules for images share: the order of axes, padding, and sliding windows.
//
// ONNX's images are [batch, channels, spatial axes...], and our ops take the channels last. A
// transpose is only a view in a plan, so each rule transposes its input and its result.
#pragma once

#include "core/formats/onnx/support/rules.h"
#include "core/formats/onnx/support/sizes.h"  // IWYU pragma: export

namespace tensorweir::onnx_import {

// This bounds the nodes that a rule adds, and keeps the ranks of its steps within the limit.
inline constexpr int kMaxSpatialAxes = 12;

// `axes` counts the spatial axes.
Expr ChannelsLast(const Expr& x, int axes);
Expr ChannelsFirst(const Expr& x, int axes);
// Pads the spatial axes of an image whose channels are last. Without a value, it pads with zeros.
Expr PadImage(const Expr& image, const Sizes& before, const Sizes& after, const Expr& value = {});
// Returns the part of such an image that begins at `begin`, with zeros where that passes its end.
Expr CropImage(const Expr& image, const Sizes& begin, const Sizes& size);

// Returns an attribute that has `count` numbers in [least, 2^31), and else `least` for each.
absl::StatusOr<Dims> ListedSizes(OnnxNode& n, std::string_view name, int count, int64_t least);
// Returns how many spatial axes an image has, which must be at least 1.
absl::StatusOr<int> SpatialAxes(const Expr& image);

// Describes how a window slides over images whose channels are last. Each list has an element for
// each spatial axis.
struct Window {
  enum class AutoPad : uint8_t { kNotSet, kValid, kSameUpper, kSameLower };

  // Reads `strides`, `dilations`, `pads` and `auto_pad`.
  static absl::StatusOr<Window> Read(OnnxNode& n, Sizes kernel);
  // Works out the padding that `auto_pad` gives this image.
  void PadFor(const Expr& image);
  // Shares out an axis's padding between its ends, as `auto_pad` says.
  void Split(int axis, const Size& total);

  int axes() const { return static_cast<int>(kernel.size()); }
  bool pads_automatically() const {
    return auto_pad == AutoPad::kSameUpper || auto_pad == AutoPad::kSameLower;
  }
  Size Reach(int axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  // Returns how many windows fit along an axis of this length, once it is padded.
  Size Count(int axis, const Size& length) const;
  // Returns whether the padding is what TensorFlow calls SAME for this image.
  bool IsSame(const Expr& image) const;

  // TensorFlow's ops take two or three spatial axes, so a line becomes an image of one row.
  Expr Lift(const Expr& x, int axis = 1) const { return axes() == 1 ? Unsqueeze(x, {axis}) : x; }
  Expr Drop(const Expr& x) const { return axes() == 1 ? Squeeze(x, {1}) : x; }
  // Returns a list for such an op, with 1 for the batch, the channels and a line's one row.
  Dims Listed(const Dims& spatial) const {
    return Join(Dims(axes() == 1 ? 2 : 1, 1), spatial, {1});
  }
  // Returns the attributes that give such an op this padding, if it can be written out.
  std::optional<NamedAttrs> ExplicitPadding() const;
  // Returns the attributes of ExtractPatches and SumPatches.
  NamedAttrs PatchOptions() const { return {{"strides", strides}, {"rates", dilations}}; }

  Sizes kernel;
  Dims strides;
  Dims dilations;
  Sizes before;
  Sizes after;
  AutoPad auto_pad = AutoPad::kNotSet;
};

}  // namespace tensorweir::onnx_import
