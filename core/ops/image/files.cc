// Ops on image files. As in TensorFlow, each decoder reads any format.

#include "core/ops/image/image_formats.h"
#include "core/ops/support/host_tensor.h"
#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

bool IsGif(std::string_view file) { return file.starts_with("GIF8"); }

// Converts samples to a wider type as TensorFlow does, which leaves the low byte of a uint16 zero.
absl::StatusOr<Tensor> Rescale(absl::StatusOr<Tensor> image, DType dtype) {
  if (!image.ok() || image->dtype() == dtype) return image;
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate({dtype, image->shape()}));
  const auto scale = [&]<typename From, typename To>(From, To factor) {
    std::ranges::transform(image->elements<From>(), result.mutable_elements<To>().begin(),
                           [&](From sample) { return static_cast<To>(sample) * factor; });
  };
  if (dtype == DType::kUint16) {
    scale(uint8_t{}, uint16_t{256});
  } else if (image->dtype() == DType::kUint8) {
    scale(uint8_t{}, 1.0F / UINT8_MAX);
  } else {
    scale(uint16_t{}, 1.0F / UINT16_MAX);
  }
  Pacer::Count(result.size());
  return result;
}

absl::StatusOr<Tensor> DecodeFrames(std::string_view file, DType dtype, int64_t channels,
                                    int64_t max_frames, bool is_opaque = false) {
  REQUIRE(channels == 0 || channels == 3, "a GIF has 3 channels, not ", channels);
  return Rescale(DecodeGif(file, max_frames, is_opaque), dtype);
}

absl::Status DecodedShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 0));
  const auto channels = c.attr<int64_t>("channels");
  REQUIRE(channels <= 4, "'channels' is ", channels, ", but must be at most 4");
  return c.SetShape(Dims{kUnknown, kUnknown, channels == 0 ? kUnknown : channels});
}

absl::Status Decode(HostCall& call, ImageReading jpeg) {
  const std::string& file = call.tensor(0).elements<std::string>()[0];
  const DType dtype = call.node.outputs[0].dtype;
  jpeg.channels = static_cast<int>(call.attr<int64_t>("channels"));
  ASSIGN_OR_RETURN(call.outputs[0].tensor, DecodeImage(file, dtype, jpeg));
  return absl::OkStatus();
}

// Only a GIF gets an axis for its frames.
absl::Status DecodeAnyFormat(HostCall& call) {
  const std::string& file = call.tensor(0).elements<std::string>()[0];
  if (!IsGif(file) || !call.attr<bool>("expand_animations")) return Decode(call, {});
  ASSIGN_OR_RETURN(call.outputs[0].tensor, DecodeFrames(file, call.attr<DType>("dtype"),
                                                        call.attr<int64_t>("channels"), INT64_MAX));
  return absl::OkStatus();
}

absl::Status DecodeAnimation(HostCall& call) {
  const std::string& file = call.tensor(0).elements<std::string>()[0];
  ASSIGN_OR_RETURN(const Tensor image, IsGif(file)
                                           ? DecodeGif(file, INT64_MAX)
                                           : DecodeImage(file, DType::kUint8, {.channels = 3}));
  return call.Set(IsGif(file) ? image : image.Reshaped(Join({1}, image.shape())));
}

OpDef& WithJpegOptions(OpDef& op) {
  return op.Optional("ratio", int64_t{1})
      .Optional("fancy_upscaling", true)
      .Optional("try_recover_truncated", false)
      .Optional("dct_method", "")
      .OneOf({"", "INTEGER_FAST", "INTEGER_ACCURATE"});
}

std::vector<Expr> DecodeAndCrop(GraphBuilder& b, const Node& node, const std::vector<Expr>& x) {
  const Expr image = Op("DecodeJpeg", {x[0]}, node.named_attrs());
  const Expr window = Op("EnsureShape", {x[1]}, {{"shape", PartialShape(Dims{4})}});
  return {Op("Slice", {image, Join({Head(window, b.Ints({2})), b.Ints({0})}),
                       Join({Tail(window, b.Ints({2})), b.Ints({-1})})})};
}

absl::Status DecodeWithOptions(HostCall& call) {
  const auto ratio = call.attr<int64_t>("ratio");
  REQUIRE(ratio == 1 || ratio == 2 || ratio == 4 || ratio == 8, "'ratio' is ", ratio,
          ", but must be 1, 2, 4 or 8");
  return Decode(call, {.shrink = static_cast<int>(ratio),
                       .smooth_colors = call.attr<bool>("fancy_upscaling"),
                       .accurate = call.attr<std::string>("dct_method") == "INTEGER_ACCURATE",
                       .accept_truncated = call.attr<bool>("try_recover_truncated")});
}

absl::Status EncodedShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtLeast(0, 3));
  if (c.shape(0).size() == 0 || c.shape(0).dim(-1) > 4)
    return c.BadShape(0, "have pixels, of 1 to 4 channels");
  REQUIRE(c.attr<int64_t>("compression") <= 9, "'compression' must be at most 9");
  return c.shape(0).has_rank() ? c.SetShape(Head(c.shape(0).dims(), -3)) : absl::OkStatus();
}

absl::Status Encode(HostCall& call) {
  const Tensor& images = call.tensor(0);
  const Dims shape = Tail(images.shape(), -3);
  ASSIGN_OR_RETURN(Tensor files, call.Allocate(Head(images.shape(), -3)));
  for (int64_t i = 0; i < files.size(); ++i) {
    ASSIGN_OR_RETURN(files.mutable_elements<std::string>()[i],
                     EncodePng(Piece(images, i * NumElements(shape), shape),
                               static_cast<int>(call.attr<int64_t>("compression"))));
  }
  return absl::OkStatus();
}

void Declare(OpRegistry& ops) {
  constexpr DTypeSet kSampleTypes = {DType::kUint8, DType::kUint16};
  const auto decoder = [&](const std::string& name, const std::string& type) -> OpDef& {
    return ops.Add(name + "(contents: string) -> (image: " + type + ")")
        .Summary("The pixels of a PNG, JPEG, GIF or BMP. With 0 `channels` it has the file's.")
        .Optional("channels", int64_t{0})
        .AtLeast(0)
        .Shape(DecodedShape);
  };
  const OpDef::LowerRule decode = OnHost([](HostCall& call) { return Decode(call, {}); });
  decoder("DecodePng", "dtype").Type("dtype", kSampleTypes, DType::kUint8).Lower(decode);
  decoder("DecodeBmp", "uint8").Lower(decode);
  WithJpegOptions(decoder("DecodeJpeg", "uint8")).Lower(OnHost(DecodeWithOptions));
  decoder("DecodeImage", "dtype")
      .Type("dtype", kSampleTypes | DTypeSet{DType::kFloat32}, DType::kUint8)
      .Optional("expand_animations", true)
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(DecodedShape(c));
        if (c.attr<bool>("expand_animations")) c.output(0).shape = PartialShape();
        return absl::OkStatus();
      })
      .Lower(OnHost(DecodeAnyFormat));
  ops.Add("DecodeGif(contents: string) -> (image: uint8)")
      .Summary("The RGB pixels of each frame of a GIF. A file of another format has one frame.")
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(c.RequireRank(0, 0));
        return c.SetShape(Dims{kUnknown, kUnknown, kUnknown, 3});
      })
      .Lower(OnHost(DecodeAnimation));
  WithJpegOptions(
      ops.Add("DecodeAndCropJpeg(contents: string, crop_window: int32) -> (image: uint8)"))
      .Summary("The pixels of a JPEG in a window [top, left, height, width].")
      .Optional("channels", int64_t{0})
      .Expands(DecodeAndCrop);
  ops.Add("ExtractJpegShape(contents: string) -> (image_shape: output_type)")
      .Summary("The height, width and channels of a JPEG.")
      .Type("output_type", kIndexTypes, DType::kInt32)
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(c.RequireRank(0, 0));
        return c.SetShape(Dims{3});
      })
      .Lower(OnHost([](HostCall& call) -> absl::Status {
        ASSIGN_OR_RETURN(const Dims shape,
                         ReadJpegShape(call.tensor(0).elements<std::string>()[0]));
        return SetIntegers(call, shape, 0);
      }));

  ops.Add("EncodePng(image: T) -> (contents: string)")
      .Summary("A PNG of each image [height, width, channels].")
      .Optional("compression", int64_t{-1})
      .AtLeast(-1)
      .Type("T", kSampleTypes, DType::kUint8)
      .Shape(EncodedShape)
      .Lower(OnHost(Encode));
}

const OpFamily kFamily(Declare);

}  // namespace

absl::StatusOr<Tensor> DecodeImage(std::string_view file, DType dtype,
                                   const ImageReading& options) {
  if (file.starts_with("\x89PNG")) {
    return Rescale(
        DecodePng(file, options.channels, dtype == DType::kUint8 ? dtype : DType::kUint16), dtype);
  }
  if (file.starts_with("\xFF\xD8")) return Rescale(DecodeJpeg(file, options), dtype);
  if (file.starts_with("BM")) return Rescale(DecodeBmp(file, options.channels), dtype);
  REQUIRE(IsGif(file), "the ", file.size(), " bytes are not a PNG, JPEG, GIF or BMP");
  ASSIGN_OR_RETURN(const Tensor frames,
                   DecodeFrames(file, dtype, options.channels, 1, options.is_opaque));
  return Row(frames, 0);
}

}  // namespace tensorweir
