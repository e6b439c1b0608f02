// Ops on image files. As in TensorFlow, each decoder reads either format.

#include "core/ops/host/image_formats.h"
#include "core/ops/support/host_tensor.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

absl::Status DecodedShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 0));
  const auto channels = c.attr<int64_t>("channels");
  REQUIRE(channels <= 4, "'channels' is ", channels, ", but must be at most 4");
  return c.SetShape(Dims{kUnknown, kUnknown, channels == 0 ? kUnknown : channels});
}

absl::Status Decode(HostCall& call, JpegReading jpeg) {
  const std::string& file = call.tensor(0).elements<std::string>()[0];
  const DType dtype = call.node.outputs[0].dtype;
  jpeg.channels = static_cast<int>(call.attr<int64_t>("channels"));
  ASSIGN_OR_RETURN(call.outputs[0].tensor, DecodeImage(file, dtype, jpeg));
  return absl::OkStatus();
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
        .Summary("The pixels of a PNG or JPEG. With 0 `channels` it has the file's.")
        .Optional("channels", int64_t{0})
        .AtLeast(0)
        .Shape(DecodedShape);
  };
  for (const char* name : {"DecodePng", "DecodeImage"})
    decoder(name, "dtype")
        .Type("dtype", kSampleTypes, DType::kUint8)
        .Lower(OnHost([](HostCall& call) { return Decode(call, {}); }));
  decoder("DecodeJpeg", "uint8")
      .Optional("ratio", int64_t{1})
      .Optional("fancy_upscaling", true)
      .Optional("try_recover_truncated", false)
      .Optional("dct_method", "")
      .OneOf({"", "INTEGER_FAST", "INTEGER_ACCURATE"})
      .Lower(OnHost(DecodeWithOptions));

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

absl::StatusOr<Tensor> DecodeImage(std::string_view file, DType dtype, const JpegReading& options) {
  const bool is_png = file.starts_with("\x89PNG");
  REQUIRE(is_png || file.starts_with("\xFF\xD8"), "the ", file.size(),
          " bytes are neither a PNG nor a JPEG");
  REQUIRE(is_png || dtype == DType::kUint8, "a JPEG decodes only to uint8");
  return is_png ? DecodePng(file, options.channels, dtype) : DecodeJpeg(file, options);
}

}  // namespace tensorweir
