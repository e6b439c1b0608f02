// GIF files. giflib's one-call reader allocates whatever a file claims, so this reads the records
// in turn: once to count the frames, and once to draw them.
#include <gif_lib.h>

#include <array>
#include <cstring>

#include "absl/functional/function_ref.h"
#include "core/ops/image/image_formats.h"
#include "core/ops/support/host_tensor.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

constexpr int kChannels = 3;

int ReadBytes(GifFileType* gif, GifByteType* data, int wanted) {
  auto& rest = *static_cast<std::string_view*>(gif->UserData);
  const size_t count = rest.copy(reinterpret_cast<char*>(data), wanted);
  rest.remove_prefix(count);
  return static_cast<int>(count);
}

absl::Status Failure(int code) {
  const char* reason = GifErrorString(code);
  return InvalidArgument("not a valid GIF: ", reason == nullptr ? "it is damaged" : reason);
}

absl::Status Check(const GifFileType& gif, int outcome) {
  return outcome == GIF_OK ? absl::OkStatus() : Failure(gif.Error);
}

// Of the extensions, only the one that names the next frame's transparent colour matters.
absl::Status ReadExtension(GifFileType& gif, int& transparent) {
  int code = 0;
  GifByteType* block = nullptr;
  RETURN_IF_ERROR(Check(gif, DGifGetExtension(&gif, &code, &block)));
  GraphicsControlBlock control;
  if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr &&
      DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK)
    transparent = control.TransparentColor;
  while (block != nullptr) RETURN_IF_ERROR(Check(gif, DGifGetExtensionNext(&gif, &block)));
  return absl::OkStatus();
}

// Calls `read` at the start of each frame's pixels, which it must consume.
absl::Status ForEachFrame(std::string_view file, int64_t max_frames,
                          absl::FunctionRef<absl::Status(GifFileType&, int transparent)> read) {
  int error = 0;
  const auto close = [](GifFileType* gif) { DGifCloseFile(gif, nullptr); };
  const std::unique_ptr<GifFileType, decltype(close)> gif(DGifOpen(&file, ReadBytes, &error));
  if (gif == nullptr) return Failure(error);
  int transparent = NO_TRANSPARENT_COLOR;
  for (int64_t frames = 0; frames < max_frames;) {
    Pacer::Count(Pacer::kLookup);
    GifRecordType record = UNDEFINED_RECORD_TYPE;
    RETURN_IF_ERROR(Check(*gif, DGifGetRecordType(gif.get(), &record)));
    if (record == TERMINATE_RECORD_TYPE) break;
    if (record == EXTENSION_RECORD_TYPE) {
      RETURN_IF_ERROR(ReadExtension(*gif, transparent));
      continue;
    }
    RETURN_IF_ERROR(Check(*gif, DGifGetImageHeader(gif.get())));
    if (gif->Image.Width <= 0 || gif->Image.Height <= 0) return Failure(D_GIF_ERR_IMAGE_DEFECT);
    RETURN_IF_ERROR(read(*gif, std::exchange(transparent, NO_TRANSPARENT_COLOR)));
    ++frames;
  }
  return absl::OkStatus();
}

absl::Status SkipPixels(GifFileType& gif) {
  int code_size = 0;
  GifByteType* block = nullptr;
  RETURN_IF_ERROR(Check(gif, DGifGetCode(&gif, &code_size, &block)));
  while (block != nullptr) RETURN_IF_ERROR(Check(gif, DGifGetCodeNext(&gif, &block)));
  return absl::OkStatus();
}

// Draws a frame over the canvas, and leaves out what lies beyond that.
absl::Status Draw(GifFileType& gif, int transparent, const Tensor& canvas) {
  struct Pass {
    int first;
    int step;
  };
  static constexpr std::array<Pass, 4> kInterlaced = {{{0, 8}, {4, 8}, {2, 4}, {1, 2}}};
  static constexpr std::array<Pass, 1> kInOrder = {{{0, 1}}};
  const GifImageDesc& frame = gif.Image;
  const ColorMapObject* palette = frame.ColorMap != nullptr ? frame.ColorMap : gif.SColorMap;
  if (palette == nullptr) return Failure(D_GIF_ERR_NO_COLOR_MAP);
  const int64_t width = canvas.shape()[1];
  std::vector<GifPixelType> line(frame.Width);
  for (const Pass pass : frame.Interlace ? std::span<const Pass>(kInterlaced) : kInOrder) {
    for (int row = pass.first; row < frame.Height; row += pass.step) {
      RETURN_IF_ERROR(Check(gif, DGifGetLine(&gif, line.data(), frame.Width)));
      Pacer::Count(4 * int64_t{frame.Width});
      if (frame.Top + row >= canvas.shape()[0]) continue;
      for (int64_t x = 0; x < std::min<int64_t>(frame.Width, width - frame.Left); ++x) {
        if (line[x] == transparent) continue;
        if (line[x] >= palette->ColorCount) return Failure(D_GIF_ERR_IMAGE_DEFECT);
        const int64_t pixel = (frame.Top + row) * width + frame.Left + x;
        std::memcpy(static_cast<uint8_t*>(canvas.data()) + pixel * kChannels,
                    &palette->Colors[line[x]], kChannels);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Tensor> DecodeGif(std::string_view file, int64_t max_frames, bool is_opaque) {
  Dims shape = {0, 0, 0, kChannels};
  RETURN_IF_ERROR(ForEachFrame(file, max_frames, [&](GifFileType& gif, int) {
    shape = {shape[0] + 1, gif.SHeight, gif.SWidth, kChannels};
    return SkipPixels(gif);
  }));
  if (NumElements(shape) == 0) return InvalidArgument("not a valid GIF: it has no pixels");
  // All the frames together count against the limit on pixels.
  ASSIGN_OR_RETURN(Tensor frames,
                   AllocateImage(DType::kUint8, shape[0] * shape[1], shape[2], kChannels));
  frames = frames.Reshaped(shape);
  const int64_t size = frames.size() / shape[0];
  std::memset(frames.data(), 0, size);
  int64_t next = 0;
  RETURN_IF_ERROR(ForEachFrame(file, shape[0], [&](GifFileType& gif, int transparent) {
    if (next > 0) CopyElements(frames, (next - 1) * size, frames, next * size, size);
    Pacer::Count(size / 8);
    return Draw(gif, is_opaque ? NO_TRANSPARENT_COLOR : transparent, Row(frames, next++));
  }));
  return frames;
}

}  // namespace tensorweir
