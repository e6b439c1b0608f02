// What convolutions, poolings and other ops on images share. They all work on images in the
// canonical order [batch, height, width, channels].
#pragma once

#include <array>

#include "core/ops/support/op.h"

namespace tensorweir {

// Converts from and to the order of an image's dimensions, which a node may give as `data_format`.
class ImageFormat {
 public:
  explicit ImageFormat(const Node& node)
      : channels_first_(node.op->FindAttr("data_format") >= 0 &&
                        node.attr<std::string>("data_format") == "NCHW") {}

  // A shape must have rank 4, or an unknown rank.
  Dims Canonical(const PartialShape& s) const {
    return channels_first_ ? Dims{s.dim(0), s.dim(2), s.dim(3), s.dim(1)}
                           : Dims{s.dim(0), s.dim(1), s.dim(2), s.dim(3)};
  }
  Dims Native(const Dims& s) const { return channels_first_ ? Dims{s[0], s[3], s[1], s[2]} : s; }
  Array Canonical(const Array& x) const { return channels_first_ ? MoveAxis(x, 1, 3) : x; }
  Array Native(const Array& x) const { return channels_first_ ? MoveAxis(x, 3, 1) : x; }

 private:
  bool channels_first_;
};

// Describes how a window slides over an image.
struct Sliding {
  using Pair = std::array<int64_t, 2>;  // It holds a height and a width.

  // Returns the height and width in a list of four positive numbers, whose other two must be 1.
  static absl::StatusOr<Pair> Spatial(const Node& node, const Dims& listed, std::string_view name);
  // Reads the node's `padding`. Sizes that are unknown give unknown results.
  static absl::StatusOr<Sliding> Make(const Node& node, Dims image, Pair size, Pair strides,
                                      Pair dilations = {1, 1});

  Dims ResultShape(int64_t channels) const { return {image[0], result[0], result[1], channels}; }
  ir::Window window() const { return {size, strides, dilations, before}; }
  // Refuses a geometry whose Patches would be more work than any tensor has elements.
  absl::Status CheckPatches() const;
  // Returns the im2col view [batch, result height, result width, height, width, channels] of x
  // after padding it.
  Array Patches(const Array& x, const Array& padding) const;
  // Returns the image (col2im) in which each pixel is the sum of its copies in `patches`.
  Array SumPatches(const Array& patches) const;

  Dims image;
  Pair size;
  Pair strides;
  Pair dilations;
  Pair before{};
  Pair after{};  // This padding is no more than some window reaches.
  Pair result{};
};

// Declares `padding`, and with `may_be_explicit` also `explicit_paddings`.
OpDef& WithPadding(OpDef& op, bool may_be_explicit);
inline OpDef& WithImageFormat(OpDef& op) {
  return op.Optional("data_format", "NHWC").OneOf({"NHWC", "NCHW"});
}

}  // namespace tensorweir
