// What convolutions, poolings and other ops on images share. They all work on images in the
// canonical order [batch, spatial axes..., channels], where the spatial axes are a height and a
// width, or for a volume a depth too.
#pragma once

#include "core/ops/support/op.h"

namespace tensorweir {

// Converts from and to the order of an image's dimensions, which a node may give as `data_format`.
class ImageFormat {
 public:
  explicit ImageFormat(const Node& node);

  int rank() const { return rank_; }

  // A shape must have that rank, or an unknown rank.
  Dims Canonical(const PartialShape& shape) const;
  Dims Native(const Dims& shape) const;
  Array Canonical(const Array& x) const { return channels_first_ ? MoveAxis(x, 1, rank_ - 1) : x; }
  Array Native(const Array& x) const { return channels_first_ ? MoveAxis(x, rank_ - 1, 1) : x; }

 private:
  int rank_ = 4;
  bool channels_first_ = false;
};

// Describes how a window slides over an image. Each list but `image` has a number for each spatial
// axis.
struct Sliding {
  // Returns the spatial part of a list of positive numbers, whose other two must be 1.
  static absl::StatusOr<Dims> Spatial(const Node& node, const Dims& listed, std::string_view name);
  // Reads the node's `padding`, if it has one. Sizes that are unknown give unknown results.
  static absl::StatusOr<Sliding> Make(const Node& node, Dims image, Dims size, Dims strides,
                                      Dims dilations = {});

  int axes() const { return static_cast<int>(size.size()); }
  int64_t channels() const { return image.back(); }
  Dims ResultShape(int64_t channels) const { return Join({image[0]}, result, {channels}); }
  // Returns [batch, result..., window..., channels].
  Dims PatchesShape() const { return Join(Join({image[0]}, result), size, {channels()}); }
  // There must be two spatial axes.
  ir::Window window() const;
  // Refuses a geometry whose Patches would be more work than any tensor has elements.
  absl::Status CheckPatches() const { return CheckPartialShape(DType::kBool, PatchesShape()); }
  // Returns the im2col view of x after padding it.
  Array Patches(const Array& x, const Array& padding) const;
  // Returns the image (col2im) in which each pixel is the sum of its copies in `patches`.
  Array SumPatches(const Array& patches) const;

  Dims image;
  Dims size;
  Dims strides;
  Dims dilations;
  Dims before;
  Dims after;  // This padding is no more than some window reaches.
  Dims result;
};

// Takes [batch, blocks..., block..., channels], and returns the image that those blocks tile.
Array JoinBlocks(const Array& blocks);

// Declares `padding`, and with `may_be_explicit` also `explicit_paddings`.
OpDef& WithPadding(OpDef& op, bool may_be_explicit);
inline OpDef& WithImageFormat(OpDef& op) {
  return op.Optional("data_format", "NHWC").OneOf({"NHWC", "NCHW"});
}
inline OpDef& WithVolumeFormat(OpDef& op) {
  return op.Optional("data_format", "NDHWC").OneOf({"NDHWC", "NCDHW"});
}

}  // namespace tensorweir
