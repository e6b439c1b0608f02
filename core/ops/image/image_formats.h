// PNG, JPEG, GIF and BMP files, to and from tensors [height, width, channels].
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

struct ImageReading {
  int channels = 0;
  // A GIF's transparent pixels keep their colour, as in Pillow. TensorFlow makes them black.
  bool is_opaque = false;
  // The rest are for JPEG alone.
  int shrink = 1;  // Each side is divided by this: 1, 2, 4 or 8.
  bool smooth_colors = true;
  bool accurate = false;
  bool accept_truncated = false;
};
absl::StatusOr<Tensor> DecodeJpeg(std::string_view file, const ImageReading& options);
// Returns the height, width and channels that a JPEG's header gives. A file in CMYK has 4 channels.
absl::StatusOr<Dims> ReadJpegShape(std::string_view file);

// Decodes the first frames of a GIF, as [frames, height, width, 3]. As in TensorFlow, each frame is
// drawn over the one before it.
absl::StatusOr<Tensor> DecodeGif(std::string_view file, int64_t max_frames, bool is_opaque = false);

// Decodes a BMP. With 0 channels, the image has as many as the file needs.
absl::StatusOr<Tensor> DecodeBmp(std::string_view file, int channels);

// Decodes a file of any format, which its first bytes tell, to uint8, uint16 or float32. Of a GIF
// it takes the first frame.
absl::StatusOr<Tensor> DecodeImage(std::string_view file, DType dtype, const ImageReading& options);

}  // namespace tensorweir
