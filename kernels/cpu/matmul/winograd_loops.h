// The transforms of Winograd's F(2 x 2, 3 x 3), after Lavin and Gray's "Fast Algorithms for
// Convolutional Neural Networks". They turn a convolution into 16 independent GEMMs.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/cpu/support/bias_rows.h"
#include "kernels/ir/primitive.h"

namespace tensorweir::cpu {

// A tile is up to 2 x 2 pixels of the result, and the up to 4 x 4 of the image that they come from.
struct WinogradTile {
  // These are the offsets of its first element in the image and in the result.
  int64_t image;
  int64_t result;
  // These are false at the edge of a result of odd size.
  bool has_second_row;
  bool has_second_column;
};

// The planes are a matrix for each of the 16 GEMMs. Rows are aligned, and padded to whole vectors.
struct Planes {
  static constexpr int kCount = 16;

  float* data;
  int64_t plane_stride;
  int64_t row_stride;

  float* Row(int plane, int64_t row) const {
    return data + plane * plane_stride + row * row_stride;
  }
};

// This describes some consecutive channels of the pixels of an image or a result.
struct Channels {
  int64_t count;
  int64_t row_stride;
  int64_t column_stride;
};

// The fields mean what they do in a PanelGemm.
struct TileEpilogue {
  const float* partial;
  BiasRows bias;
  const float* addend;
  const ir::Epilogue* clamp;
};

// Tile i is row i of the planes.
struct WinogradLoops {
  void (*from_image)(std::span<const WinogradTile>, const float* image, Channels, Planes);
  // `taps` has nine dense matrices of the planes' shape. They may be the first nine planes.
  void (*from_filter)(const float* taps, int64_t tap_stride, int64_t rows, Planes);
  void (*to_result)(std::span<const WinogradTile>, Planes, TileEpilogue, Channels, float* result);
  // These are the transposes of the last two, for the filter's gradient.
  void (*from_result)(std::span<const WinogradTile>, const float* result, Channels, Planes);
  // A "pixel" is a tap here, and row i of the planes goes to `filter + i * row_stride`.
  void (*to_filter)(Planes, int64_t rows, Channels, float* filter, int64_t row_stride);
};
WinogradLoops FindWinogradLoops();

}  // namespace tensorweir::cpu
