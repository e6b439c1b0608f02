// The geometry of sliding windows, and the inner loops of depthwise convolution and pooling.
#pragma once

#include <algorithm>

#include "kernels/cpu/support/bias_rows.h"
#include "kernels/ir/primitive.h"

namespace tensorweir::cpu {

// The taps are the part of a window that is inside the image, along one axis.
struct Taps {
  int64_t first;  // This is the first tap's number in the window.
  int64_t count;
  int64_t pixel;  // That tap is at this position in the image.
};

struct Geometry {
  Geometry(const ir::Window& window, const View& image, const View& windows)
      : window(window), image(image.layout.shape), result(windows.layout.shape) {}

  Taps TapsOf(int axis, int64_t position) const {
    const int64_t gap = window.dilations[axis];
    const int64_t start = position * window.strides[axis] - window.pad_before[axis];
    const int64_t room = image[axis + 1] - start;
    if (start >= 0 && (window.size[axis] - 1) * gap < room) return {0, window.size[axis], start};
    const int64_t first = start >= 0 ? 0 : CeilDiv(-start, gap);
    const int64_t count = std::min(window.size[axis], CeilDiv(room, gap)) - first;
    return count > 0 ? Taps{first, count, start + first * gap} : Taps{};
  }

  ir::Window window;
  Dims image;
  Dims result;
};

// Each loop works on one row of the result, counted over the whole batch.
struct WindowLoops {
  void (*depthwise)(const Geometry&, int64_t row, const float* image, const float* filter,
                    BiasRows bias, const ir::Epilogue&, float* out);
  void (*pool)(const Geometry&, int64_t row, const float* image, float* out);
  void (*unpool)(const Geometry&, int64_t row, const float* image, const float* values,
                 bool only_positive, float* out);
};

}  // namespace tensorweir::cpu
