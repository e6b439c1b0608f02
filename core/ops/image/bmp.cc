// Uncompressed BMP files: a header, perhaps a palette, and rows of pixels.
#include <array>
#include <cstring>

#include "core/ops/image/image_formats.h"
#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

using Color = std::array<uint8_t, 4>;  // These are blue, green, red and alpha.

// The offsets of the header's fields.
constexpr int kPixelsAt = 10;
constexpr int kInfoAt = 14;  // The info header starts with its own size.
constexpr int kWidthAt = 18;
constexpr int kHeightAt = 22;
constexpr int kBitsAt = 28;
constexpr int kCompressionAt = 30;
constexpr int kMasksAt = 54;

template <typename T>
int64_t FieldAt(std::string_view file, int64_t offset) {
  T value = 0;
  if (offset < std::ssize(file)) file.copy(reinterpret_cast<char*>(&value), sizeof(T), offset);
  return value;
}

// A file of 32-bit pixels may spell out the usual order of the colours, as masks.
bool IsUncompressed(std::string_view file) {
  constexpr int kHasMasks = 3;
  const int64_t compression = FieldAt<uint32_t>(file, kCompressionAt);
  return compression == 0 || (compression == kHasMasks && FieldAt<uint16_t>(file, kBitsAt) == 32 &&
                              FieldAt<uint32_t>(file, kMasksAt) == 0xFF0000 &&
                              FieldAt<uint32_t>(file, kMasksAt + 4) == 0xFF00 &&
                              FieldAt<uint32_t>(file, kMasksAt + 8) == 0xFF);
}

// The palette fills the gap before the pixels. Without one, a pixel's number is its brightness.
std::vector<Color> ReadPalette(std::string_view gap, int64_t bits) {
  std::vector<Color> palette(size_t{1} << bits);
  for (size_t i = 0; i < palette.size(); ++i) {
    palette[i].fill(gap.empty() ? i * UINT8_MAX / (palette.size() - 1) : 0);
    if (4 * i < gap.size()) gap.copy(reinterpret_cast<char*>(palette[i].data()), 3, 4 * i);
    palette[i][3] = UINT8_MAX;
  }
  return palette;
}

bool IsGrey(const Color& color) { return color[0] == color[1] && color[1] == color[2]; }

}  // namespace

absl::StatusOr<Tensor> DecodeBmp(std::string_view file, int channels) {
  const int64_t info_end = kInfoAt + FieldAt<uint32_t>(file, kInfoAt);
  const int64_t start = FieldAt<uint32_t>(file, kPixelsAt);
  const int64_t width = FieldAt<int32_t>(file, kWidthAt);
  // The rows run from the bottom up, unless the height is negative.
  const int64_t signed_height = FieldAt<int32_t>(file, kHeightAt);
  const int64_t height = std::abs(signed_height);
  const int64_t bits = FieldAt<uint16_t>(file, kBitsAt);
  REQUIRE(info_end >= kMasksAt && start >= info_end && width > 0 && height > 0,
          "not a valid BMP: its header is damaged");
  REQUIRE(IsUncompressed(file) && (bits == 1 || bits == 4 || bits == 8 || bits == 24 || bits == 32),
          "a BMP must be uncompressed, with 1, 4, 8, 24 or 32 bits for each pixel");
  const int64_t row_bytes = CeilDiv(width * bits, 32) * 4;
  REQUIRE((std::ssize(file) - start) / row_bytes >= height, "not a valid BMP: it is cut short");
  REQUIRE(channels == 0 || channels >= 3, "a BMP decodes to 0, 3 or 4 channels, not ", channels);

  std::vector<Color> palette;
  if (bits <= 8) palette = ReadPalette(file.substr(info_end, start - info_end), bits);
  if (channels == 0)
    channels = bits == 32 ? 4 : bits <= 8 && std::ranges::all_of(palette, IsGrey) ? 1 : 3;
  ASSIGN_OR_RETURN(Tensor image, AllocateImage(DType::kUint8, height, width, channels));
  uint8_t* out = image.mutable_elements<uint8_t>().data();
  for (int64_t y = 0; y < height; ++y) {
    const auto* row = reinterpret_cast<const uint8_t*>(file.data()) + start +
                      (signed_height < 0 ? y : height - 1 - y) * row_bytes;
    for (int64_t x = 0; x < width; ++x) {
      const uint8_t* pixel = row + x * bits / 8;
      Color color = {0, 0, 0, UINT8_MAX};
      if (bits > 8) {
        std::memcpy(color.data(), pixel, bits / 8);
      } else {
        color = palette[*pixel >> (8 - bits - x * bits % 8) & (palette.size() - 1)];
      }
      std::swap(color[0], color[2]);
      out = std::copy_n(color.begin(), channels, out);
    }
    Pacer::Count(4 * width);
  }
  return image;
}

}  // namespace tensorweir
