#include "core/formats/events/summaries.h"

#include <cfloat>
#include <cmath>

#include "core/ops/image/image_formats.h"
#include "core/ops/support/host_tensor.h"
#include "core/tensor/codec/proto_codec.h"
#include "kernels/ir/text_allowance.h"

namespace tensorweir {
namespace {

compat::Summary::Value& NewValue(std::string_view tag, compat::Summary& summary) {
  compat::Summary::Value& value = *summary.add_value();
  value.set_tag(AsText(tag));
  return value;
}

std::string TagOf(std::string_view tag, std::string_view kind, int64_t index, int64_t limit) {
  return limit > 1 ? absl::StrCat(tag, "/", kind, "/", index) : absl::StrCat(tag, "/", kind);
}

// These are TensorFlow's buckets, so that histograms of both compare. Each is a tenth wider than
// the one before.
const std::vector<double>& BucketLimits() {
  static const std::vector<double> kLimits = [] {
    std::deque<double> limits = {0};
    const auto add = [&](double limit) {
      limits.push_back(limit);
      limits.push_front(-limit);
    };
    double limit = 1e-12;
    while (limit < 1e20) add(std::exchange(limit, limit * 1.1));
    add(DBL_MAX);
    return std::vector(limits.begin(), limits.end());
  }();
  return kLimits;
}

// The largest value becomes 255. If any is negative, zero becomes 128.
absl::StatusOr<Tensor> ToBytes(const Tensor& image, const Tensor& bad_color) {
  const int64_t channels = image.shape()[2];
  if (bad_color.size() < channels)
    return InvalidArgument("'bad_color' has ", bad_color.size(), " elements for ", channels,
                           " channels");
  std::vector<bool> is_bad(image.size() / channels);
  for (int64_t i = 0; i < image.size(); ++i) {
    if (!std::isfinite(image.AsDouble(i))) is_bad[i / channels] = true;
  }
  double low = 0;
  double high = 0;
  for (int64_t i = 0; i < image.size(); ++i) {
    if (is_bad[i / channels]) continue;
    low = std::min(low, image.AsDouble(i));
    high = std::max(high, image.AsDouble(i));
  }
  const auto largest = static_cast<float>(std::max(high, -low));
  const float scale = largest < 1e-6F ? 0 : (low < 0 ? 127 : 255) / largest;
  ASSIGN_OR_RETURN(Tensor bytes, Tensor::Allocate({DType::kUint8, image.shape()}));
  for (int64_t i = 0; i < image.size(); ++i) {
    const float scaled = static_cast<float>(image.AsDouble(i)) * scale + (low < 0 ? 128.0F : 0);
    bytes.mutable_elements<uint8_t>()[i] = is_bad[i / channels]
                                               ? Convert<uint8_t>(bad_color.AsDouble(i % channels))
                                               : Convert<uint8_t>(scaled);
  }
  return bytes;
}

// Writes 16-bit samples after the usual header.
std::string EncodeWav(std::span<const float> samples, uint16_t channels, uint32_t rate) {
  const auto data_bytes = static_cast<uint32_t>(2 * samples.size());
  std::string wav;
  const auto put = [&](const auto... fields) {
    (wav.append(reinterpret_cast<const char*>(&fields), sizeof(fields)), ...);
  };
  wav += "RIFF";
  put(data_bytes + 36);
  wav += "WAVEfmt ";
  put(uint32_t{16}, uint16_t{1}, channels, rate, rate * channels * 2,
      static_cast<uint16_t>(channels * 2), uint16_t{16});
  wav += "data";
  put(data_bytes);
  for (float sample : samples)
    put(Convert<int16_t>(std::clamp(std::round(sample * 32768), -32768.0F, 32767.0F)));
  return wav;
}

}  // namespace

void AddScalar(std::string_view tag, double value, compat::Summary& summary) {
  NewValue(tag, summary).set_simple_value(static_cast<float>(value));
}

absl::Status AddHistogram(std::string_view tag, const Tensor& values, compat::Summary& summary) {
  const std::vector<double>& limits = BucketLimits();
  std::vector<double> counts(limits.size());
  compat::HistogramProto& histogram = *NewValue(tag, summary).mutable_histo();
  histogram.set_min(DBL_MAX);
  histogram.set_max(-DBL_MAX);
  histogram.set_num(static_cast<double>(values.size()));
  for (int64_t i = 0, size = values.size(); i < size; ++i) {
    const double value = values.AsDouble(i);
    if (!std::isfinite(value))
      return InvalidArgument("the histogram ", Quote(tag), " was given ", value);
    ++counts[std::upper_bound(limits.begin(), limits.end() - 1, value) - limits.begin()];
    histogram.set_min(std::min(histogram.min(), value));
    histogram.set_max(std::max(histogram.max(), value));
    histogram.set_sum(histogram.sum() + value);
    histogram.set_sum_squares(histogram.sum_squares() + value * value);
  }
  for (size_t i = 0; i < limits.size(); ++i) {
    if (counts[i] == 0 && i + 1 < limits.size() && counts[i + 1] == 0)
      continue;  // Empty buckets merge.
    histogram.add_bucket_limit(limits[i]);
    histogram.add_bucket(counts[i]);
  }
  return absl::OkStatus();
}

absl::Status AddImages(std::string_view tag, const Tensor& images, int64_t limit,
                       const Tensor& bad_color, compat::Summary& summary) {
  const Dims& shape = images.shape();
  if (shape.size() != 4 || (shape[3] != 1 && shape[3] != 3 && shape[3] != 4) || shape[1] == 0 ||
      shape[2] == 0)
    return InvalidArgument("images must be [batch, height, width, 1, 3 or 4], not ",
                           ShapeString(shape));
  for (int64_t i = 0; i < std::min(limit, shape[0]); ++i) {
    ASSIGN_OR_RETURN(const Tensor bytes, images.dtype() == DType::kUint8
                                             ? Row(images, i)
                                             : ToBytes(Row(images, i), bad_color));
    compat::Summary::Image& image =
        *NewValue(TagOf(tag, "image", i, limit), summary).mutable_image();
    ASSIGN_OR_RETURN(*image.mutable_encoded_image_string(), EncodePng(bytes, /*compression=*/-1));
    image.set_height(shape[1]);
    image.set_width(shape[2]);
    image.set_colorspace(shape[3]);
  }
  return absl::OkStatus();
}

absl::Status AddSounds(std::string_view tag, const Tensor& sounds, float sample_rate, int64_t limit,
                       compat::Summary& summary) {
  const Dims& shape = sounds.shape();
  const int64_t channels = shape.size() == 3 ? shape[2] : 1;
  if (shape.size() < 2 || shape.size() > 3 || channels < 1 || channels > INT16_MAX ||
      shape[1] < 1 || shape[1] > INT32_MAX / 2 / channels)
    return InvalidArgument("sounds must be [batch, frames] or [batch, frames, channels], not ",
                           ShapeString(shape));
  if (!(sample_rate >= 1 && sample_rate <= 1e9))
    return InvalidArgument("the sample rate is ", sample_rate, ", but must be from 1 to 1e9");
  for (int64_t i = 0; i < std::min(limit, shape[0]); ++i) {
    compat::Summary::Audio& audio =
        *NewValue(TagOf(tag, "audio", i, limit), summary).mutable_audio();
    audio.set_sample_rate(sample_rate);
    audio.set_num_channels(channels);
    audio.set_length_frames(shape[1]);
    audio.set_content_type("audio/wav");
    audio.set_encoded_audio_string(
        EncodeWav(Row(sounds, i).elements<float>(), channels, std::lround(sample_rate)));
  }
  return absl::OkStatus();
}

void AddTensor(std::string_view tag, const Tensor& value, std::string_view metadata,
               compat::Summary& summary) {
  compat::Summary::Value& entry = NewValue(tag, summary);
  EncodeTensor(value, *entry.mutable_tensor());
  entry.set_metadata(metadata);
}

absl::Status AddSerialized(const Tensor& summaries, compat::Summary& summary) {
  for (const std::string& bytes : summaries.elements<std::string>()) {
    if (!ir::TextAllowance::Spend(std::ssize(bytes))) break;
    if (!summary.MergeFromString(bytes))
      return InvalidArgument(Quote(bytes), " is not a serialized Summary");
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
