// The op that turns picture files into the input of a vision model. It resizes the width and then
// the height as Pillow does, to the last bit, since that is what such models were trained on.

#include <cmath>

#include "core/ops/image/image_formats.h"
#include "core/ops/support/dims.h"
#include "core/ops/support/host_tensor.h"
#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

constexpr int64_t kChannels = 3;
// Pillow's weights have this many binary places.
constexpr int kFractionBits = 22;

double Triangle(double x) { return std::max(1 - std::abs(x), 0.0); }

// This is the kernel of Catmull and Rom.
double Cubic(double x) {
  x = std::abs(x);
  return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

// Sets the weights of the pixels behind pixel `to` of a resized axis, and returns the first of
// those. When it shrinks, the filter widens, so that each pixel counts.
int64_t FindWeights(int64_t from_size, int64_t to_size, int64_t to, bool is_cubic,
                    std::vector<int32_t>& weights) {
  const double scale = static_cast<double>(from_size) / static_cast<double>(to_size);
  const double width = std::max(scale, 1.0);
  const double reach = (is_cubic ? 2 : 1) * width;
  const double center = (static_cast<double>(to) + 0.5) * scale;
  const int64_t first = std::max<int64_t>(std::lround(center - reach), 0);
  const int64_t end = std::min(std::lround(center + reach), from_size);
  const auto weight_of = [&](int64_t from) {
    return (is_cubic ? Cubic : Triangle)((static_cast<double>(from) - center + 0.5) * (1 / width));
  };
  double sum = 0;
  for (int64_t from = first; from < end; ++from) sum += weight_of(from);
  weights.clear();
  for (int64_t from = first; from < end; ++from)
    weights.push_back(
        static_cast<int32_t>(std::lround(weight_of(from) / sum * (1 << kFractionBits))));
  return first;
}

// Resizes the height or the width of a picture [height, width, channels] of bytes.
absl::StatusOr<Tensor> ResizeAxis(const Tensor& picture, int axis, int64_t size, bool is_cubic) {
  const int64_t from_size = picture.shape()[axis];
  if (from_size == size) return picture;
  ASSIGN_OR_RETURN(Tensor result,
                   Tensor::Allocate({DType::kUint8, WithSize(picture.shape(), axis, size)}));
  const int64_t inner = NumElements(Tail(picture.shape(), axis + 1));
  const int64_t outer = axis == 0 ? 1 : picture.shape()[0];
  const uint8_t* const source = picture.elements<uint8_t>().data();
  uint8_t* const target = result.mutable_elements<uint8_t>().data();
  std::vector<int32_t> weights;
  for (int64_t to = 0; to < size; ++to) {
    const int64_t first = FindWeights(from_size, size, to, is_cubic, weights);
    for (int64_t row = 0; row < outer; ++row) {
      for (int64_t i = 0; i < inner; ++i) {
        const uint8_t* pixels = source + (row * from_size + first) * inner + i;
        int64_t sum = 1 << (kFractionBits - 1);
        for (int64_t k = 0; k < std::ssize(weights); ++k)
          sum += int64_t{pixels[k * inner]} * weights[k];
        target[(row * size + to) * inner + i] = std::clamp<int64_t>(sum >> kFractionBits, 0, 255);
      }
      Pacer::Count(inner * std::ssize(weights));
    }
  }
  return result;
}

absl::StatusOr<Tensor> DecodeAndResize(std::string_view file, const Dims& size, bool is_cubic) {
  ASSIGN_OR_RETURN(const Tensor whole,
                   DecodeImage(file, DType::kUint8,
                               {.channels = kChannels, .is_opaque = true, .accurate = true}));
  Pacer::Count(whole.size());
  ASSIGN_OR_RETURN(const Tensor narrowed, ResizeAxis(whole, 1, size[1], is_cubic));
  return ResizeAxis(narrowed, 0, size[0], is_cubic);
}

absl::Status DecodePictures(HostCall& call) {
  const std::span<const std::string> files = call.tensor(0).elements<std::string>();
  const auto& size = call.attr<Dims>("size");
  ASSIGN_OR_RETURN(Tensor pixels, call.Allocate({std::ssize(files), size[0], size[1], kChannels}));
  for (int64_t i = 0; i < std::ssize(files); ++i) {
    const absl::StatusOr<Tensor> picture =
        DecodeAndResize(files[i], size, call.attr<std::string>("method") == "bicubic");
    if (!picture.ok()) return WithContext(picture.status(), absl::StrCat("picture ", i));
    CopyElements(*picture, 0, pixels, i * picture->size(), picture->size());
  }
  return absl::OkStatus();
}

void Declare(OpRegistry& ops) {
  ops.Add("DecodePictures(files: string) -> (pixels: uint8)")
      .Summary("The RGB pixels of each image file, resized to a height and a width as Pillow does.")
      .Required<Dims>("size")
      .Optional("method", "bilinear")
      .OneOf({"bilinear", "bicubic"})
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(c.RequireRank(0, 1));
        const auto& size = c.attr<Dims>("size");
        REQUIRE(size.size() == 2 && size[0] > 0 && size[1] > 0, "'size' is ", ShapeString(size),
                ", but must be a height and a width");
        return c.SetShape(Dims{c.shape(0).dim(0), size[0], size[1], kChannels});
      })
      .Lower([](Lowering& l) {
        constexpr double kStepsPerFile = 1e6;
        return l.Compute(DecodePictures, kTensorTypes,
                         kStepsPerFile * static_cast<double>(l.output_shape()[0]));
      })
      .Batches(kFirstInput);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
