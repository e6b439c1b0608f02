#include <turbojpeg.h>

#include <algorithm>
#include <cstring>

#include "core/ops/image/image_formats.h"

namespace tensorweir {

namespace {

// Files hold the inks inverted, as Adobe's programs write them, so that 255 is none.
absl::StatusOr<Tensor> InksToRgb(const Tensor& inks) {
  ASSIGN_OR_RETURN(Tensor image, AllocateImage(DType::kUint8, inks.shape()[0], inks.shape()[1], 3));
  const uint8_t* from = inks.elements<uint8_t>().data();
  const std::span<uint8_t> colors = image.mutable_elements<uint8_t>();
  for (size_t i = 0; i < colors.size(); i += 3, from += 4) {
    for (int c = 0; c < 3; ++c) colors[i + c] = (from[c] * from[3] + 127) / 255;
  }
  return image;
}

using Decoder = std::unique_ptr<void, decltype(&tj3Destroy)>;

absl::Status Failure(void* decoder) {
  return InvalidArgument("not a valid JPEG: ", Quote(tj3GetErrorStr(decoder)));
}

absl::StatusOr<Decoder> ReadHeader(std::string_view file) {
  Decoder decoder(tj3Init(TJINIT_DECOMPRESS), tj3Destroy);
  if (decoder == nullptr) return ResourceExhausted("cannot start libjpeg-turbo");
  const auto* bytes = reinterpret_cast<const unsigned char*>(file.data());
  if (tj3DecompressHeader(decoder.get(), bytes, file.size()) != 0 ||
      tj3Get(decoder.get(), TJPARAM_JPEGWIDTH) <= 0)
    return Failure(decoder.get());
  return decoder;
}

int StoredChannels(void* decoder) {
  const int space = tj3Get(decoder, TJPARAM_COLORSPACE);
  return space == TJCS_GRAY ? 1 : space == TJCS_CMYK || space == TJCS_YCCK ? 4 : 3;
}

}  // namespace

absl::StatusOr<Dims> ReadJpegShape(std::string_view file) {
  ASSIGN_OR_RETURN(const Decoder decoder, ReadHeader(file));
  return Dims{tj3Get(decoder.get(), TJPARAM_JPEGHEIGHT), tj3Get(decoder.get(), TJPARAM_JPEGWIDTH),
              StoredChannels(decoder.get())};
}

absl::StatusOr<Tensor> DecodeJpeg(std::string_view file, const ImageReading& options) {
  // A file of very many progressive scans is small, and takes minutes.
  constexpr int kMaxScans = 500;
  ASSIGN_OR_RETURN(const Decoder decoder, ReadHeader(file));
  void* const handle = decoder.get();
  const auto* bytes = reinterpret_cast<const unsigned char*>(file.data());
  tj3Set(handle, TJPARAM_SCANLIMIT, kMaxScans);
  tj3Set(handle, TJPARAM_FASTUPSAMPLE, options.smooth_colors ? 0 : 1);
  tj3Set(handle, TJPARAM_FASTDCT, options.accurate ? 0 : 1);
  if (tj3SetScalingFactor(handle, {1, options.shrink}) != 0) return Failure(handle);
  const int stored = StoredChannels(handle);
  const int channels = options.channels != 0 ? options.channels : std::min(stored, 3);
  if (channels != 1 && channels != 3)
    return InvalidArgument("a JPEG has 1 or 3 channels, not ", channels);
  const auto side = [&](int parameter) {
    return CeilDiv(tj3Get(handle, parameter), options.shrink);
  };
  const bool has_inks = channels == 3 && stored == 4;
  ASSIGN_OR_RETURN(Tensor image, AllocateImage(DType::kUint8, side(TJPARAM_JPEGHEIGHT),
                                               side(TJPARAM_JPEGWIDTH), has_inks ? 4 : channels));
  std::memset(image.data(), 0, image.byte_size());
  const bool clean =
      tj3Decompress8(handle, bytes, file.size(), static_cast<unsigned char*>(image.data()), 0,
                     has_inks        ? TJPF_CMYK
                     : channels == 1 ? TJPF_GRAY
                                     : TJPF_RGB) == 0;
  if (!clean && !(options.accept_truncated && tj3GetErrorCode(handle) == TJERR_WARNING))
    return Failure(handle);
  return has_inks ? InksToRgb(image) : image;
}

}  // namespace tensorweir
