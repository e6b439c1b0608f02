#include "core/formats/huggingface/import.h"
#include "core/formats/huggingface/preprocessing.h"
#include "core/formats/huggingface/settings.h"

namespace tensorweir::huggingface {
namespace {

constexpr char kPixelValues[] = "pixel_values";

// The setting is one number for all channels, or one for each.
Expr PerChannel(const JsonField& setting, GraphBuilder& builder) {
  if (!setting.is_list()) return builder.Scalar(DType::kFloat32, setting.Number(0.5));
  const std::vector<JsonField> items = setting.Items();
  if (items.size() != 3) {
    setting.MustBe("a number, or three");
    return builder.Scalar(DType::kFloat32, 0);
  }
  const auto at = [&](int i) { return Convert<float>(items[i].Number()); };
  return builder.Constant(Tensor::Of<float>({3}, {at(0), at(1), at(2)}));
}

std::string MethodOf(const JsonField& resample) {
  constexpr int kPillowBilinear = 2;
  constexpr int kPillowBicubic = 3;
  const int number = resample.Count(kPillowBilinear);
  if (number != kPillowBilinear && number != kPillowBicubic)
    resample.Unsupported("2 for bilinear and 3 for bicubic");
  return number == kPillowBicubic ? "bicubic" : "bilinear";
}

}  // namespace

Expr DecodePictures(const JsonField& settings, const Expr& files, const Dims& sides) {
  GraphBuilder& builder = *files.builder;
  Expr x = Cast(
      Op("DecodePictures", {files}, {{"size", sides}, {"method", MethodOf(settings["resample"])}}),
      DType::kFloat32);
  if (settings["do_rescale"].Bool(true)) x = settings["rescale_factor"].Number(1.0 / 255) * x;
  if (settings["do_normalize"].Bool(true)) {
    x = x - PerChannel(settings["image_mean"], builder);
    x = x / PerChannel(settings["image_std"], builder);
  }
  return x;
}

Preprocessed PreprocessPictures(Folder& folder, GraphBuilder& builder) {
  const Dims shape = PictureShape(folder.Settings(kConfigFile));
  const JsonField settings = folder.Settings(kPreprocessorFile);
  if (!settings || shape[0] != 3) {
    return {{.pixels = Placeholder(builder, kPixelValues, DType::kFloat32,
                                   {kUnknown, shape[0], shape[1], shape[2]})}};
  }
  for (const char* step : {"do_center_crop", "do_pad"}) {
    if (settings[step].Bool(false)) settings[step].Unsupported("false");
  }
  if (const JsonField size = settings["size"]; size && settings["do_resize"].Bool(true)) {
    if (size.is_object() && !size["height"]) size.Unsupported("a height and a width");
    const Dims sides = size.is_object() ? Dims{size["height"].Count(), size["width"].Count()}
                                        : Dims{size.Count(), size.Count()};
    if (sides != Dims{shape[1], shape[2]}) size.MustBe("the `image_size` of config.json");
  }
  const Expr files = Placeholder(builder, "image", DType::kString, {kUnknown});
  const Expr x = DecodePictures(settings, files, {shape[1], shape[2]});
  return {{.pixels = builder.NamedOp(kPixelValues, "Identity", {Transposed(x, {0, 3, 1, 2})})},
          files};
}

}  // namespace tensorweir::huggingface
