// PNG and JPEG files, to and from tensors [height, width, channels].
#pragma once

#include <string_view>

#include "base/errors.h"
#include "base/limits.h"
#include "core/tensor/tensor.h"

namespace tensorweir {

// Allocates an image. A small file can claim a huge image, so its size is checked before anything
// is allocated.
inline absl::StatusOr<Tensor> AllocateImage(DType dtype, int64_t height, int64_t width,
                                            int64_t channels) {
  if (height * width > limits.image_pixels)
    return InvalidArgument("the image is ", width, " by ", height, ", and the limit is ",
                           limits.image_pixels, " pixels (--max_image_pixels)");
  return Tensor::Allocate({dtype, {height, width, channels}});
}

// Decodes a PNG. With 0 channels, the image has as many as the file does. `dtype` is uint8 or
// uint16.
absl::StatusOr<Tensor> DecodePng(std::string_view file, int channels, DType dtype);
// Encodes a PNG. `compression` is zlib's level, or -1.
absl::StatusOr<std::string> EncodePng(const Tensor& image, int compression);

struct JpegReading {
  int channels = 0;
  int shrink = 1;  // Each side is divided by this: 1, 2, 4 or 8.
  bool smooth_colors = true;
  bool accurate = false;
  bool accept_truncated = false;
};
absl::StatusOr<Tensor> DecodeJpeg(std::string_view file, const JpegReading& options);

// Decodes a file of either format, which its first bytes tell. A PNG takes only the channels from
// `options`.
absl::StatusOr<Tensor> DecodeImage(std::string_view file, DType dtype, const JpegReading& options);

}  // namespace tensorweir
