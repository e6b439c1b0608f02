// The convolution that Conv shares with its quantized and deformable forms.
#pragma once

#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {

// Convolves an image [batch, channels, sizes...] with a filter [results, channels / group,
// kernel...], by the attributes of Conv that `n` has. Padding is zeros. The operands have one type,
// which is a float or int32. `bias` is a vector, and may be left out.
absl::StatusOr<Expr> Convolve(OnnxNode& n, const Expr& image, const Expr& filter,
                              const Expr& bias = {});

// Holds a filter that is known to fit `kernel_shape`, and an image that is known to fit the filter
// and `group`. Both have a rank.
struct ConvolutionOperands {
  static absl::StatusOr<ConvolutionOperands> Check(OnnxNode& n, Expr image, Expr filter,
                                                   bool is_transposed = false);

  Expr image;
  Expr filter;
  int axes;  // This counts the spatial axes.
  int64_t groups;
};

// Multiplies patches [batch, windows, taps, channels] by a filter as ONNX lays it out, which gives
// [batch, windows, 1, results].
Expr ConvolvePatches(const Expr& patches, const ConvolutionOperands& operands);

}  // namespace tensorweir::onnx_import
