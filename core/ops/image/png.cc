#include <png.h>

#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "core/ops/image/image_formats.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {

namespace {

// libpng reports an error by a long jump. Only `work` and libpng are jumped over, so `work` must
// own nothing.
bool Try(png_structp png, absl::FunctionRef<void()> work) {
  if (setjmp(png_jmpbuf(png)) != 0)
    return false;  // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
  work();
  return true;
}

void OnError(png_structp png, png_const_charp message) {
  *static_cast<std::string*>(png_get_error_ptr(png)) = message;
  png_longjmp(png, 1);
}

void OnWarning(png_structp, png_const_charp) {}

void ReadBytes(png_structp png, png_bytep data, size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) png_error(png, "the file is cut short");
  std::memcpy(data, rest.data(), count);
  rest.remove_prefix(count);
}

void WriteBytes(png_structp png, png_bytep data, size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))
      ->append(reinterpret_cast<const char*>(data), count);
}

png_bytep RowOf(const Tensor& image, int64_t row) {
  return static_cast<png_bytep>(image.data()) + row * (image.byte_size() / image.shape()[0]);
}

void RequestFormat(png_structp png, png_infop info, int channels, DType dtype) {
  const int stored = png_get_color_type(png, info);
  const bool has_color = (stored & PNG_COLOR_MASK_COLOR) != 0;
  const bool is_transparent = png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  if (channels == 0)
    channels = stored != PNG_COLOR_TYPE_PALETTE ? png_get_channels(png, info)
               : is_transparent                 ? 4
                                                : 3;
  png_set_expand(png);
  dtype == DType::kUint16 ? png_set_expand_16(png) : png_set_strip_16(png);
  png_set_swap(png);
  channels % 2 == 1 ? png_set_strip_alpha(png)
                    : png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
  if (has_color && channels < 3) png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
  if (!has_color && channels >= 3) png_set_gray_to_rgb(png);
}

}  // namespace

absl::StatusOr<Tensor> DecodePng(std::string_view file, int channels, DType dtype) {
  std::string error;
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &error, OnError, OnWarning);
  png_infop info = png_create_info_struct(png);
  const absl::Cleanup destroy = [&] { png_destroy_read_struct(&png, &info, nullptr); };
  if (info == nullptr) return ResourceExhausted("cannot start libpng");
  int passes = 0;
  const auto read_header = [&] {
    png_set_read_fn(png, &file, ReadBytes);
    png_read_info(png, info);
    RequestFormat(png, info, channels, dtype);
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
  };
  if (!Try(png, read_header)) return InvalidArgument("not a valid PNG: ", Quote(error));
  ASSIGN_OR_RETURN(Tensor image,
                   AllocateImage(dtype, png_get_image_height(png, info),
                                 png_get_image_width(png, info), png_get_channels(png, info)));
  const auto read_rows = [&] {
    for (int64_t i = 0; i < passes * image.shape()[0]; ++i) {
      png_read_row(png, RowOf(image, i % image.shape()[0]), nullptr);
      Pacer::Count(image.byte_size() / image.shape()[0]);
    }
  };
  if (!Try(png, read_rows)) return InvalidArgument("not a valid PNG: ", Quote(error));
  return image;
}

absl::StatusOr<std::string> EncodePng(const Tensor& image, int compression) {
  constexpr int kColorTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                 PNG_COLOR_TYPE_RGB_ALPHA};
  std::string error;
  std::string file;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &error, OnError, OnWarning);
  png_infop info = png_create_info_struct(png);
  const absl::Cleanup destroy = [&] { png_destroy_write_struct(&png, &info); };
  if (info == nullptr) return ResourceExhausted("cannot start libpng");
  const Dims& shape = image.shape();
  const auto side = [&](int axis) {
    return static_cast<uint32_t>(std::min<int64_t>(shape[axis], UINT32_MAX));
  };
  const auto write = [&] {
    png_set_write_fn(png, &file, WriteBytes, [](png_structp) {});
    png_set_compression_level(png, compression);
    png_set_IHDR(png, info, side(1), side(0), 8 * SizeOf(image.dtype()), kColorTypes[shape[2] - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    png_set_swap(png);
    for (int64_t row = 0; row < shape[0]; ++row) {
      png_write_row(png, RowOf(image, row));
      Pacer::Count(8 * (image.byte_size() / shape[0]));
    }
    png_write_end(png, nullptr);
  };
  if (!Try(png, write))
    return InvalidArgument("cannot write ", image.type(), " as a PNG: ", Quote(error));
  return file;
}

}  // namespace tensorweir
