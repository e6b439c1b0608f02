// Spectrograms and mel-frequency cepstral coefficients, as TensorFlow's speech models take them.
// Both are computed in float64, as there.
#include <bit>
#include <cmath>
#include <numbers>

#include "core/ops/support/complex.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

int64_t FftLength(int64_t window) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(window)));
}

absl::Status SpectrogramShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2));
  const auto window = c.attr<int64_t>("window_size");
  REQUIRE(window <= ir::Fft::kMaxLength, "'window_size' is ", window, ", and the limit is ",
          ir::Fft::kMaxLength);
  const int64_t samples = c.shape(0).dim(0);
  const int64_t frames = samples == kUnknown ? kUnknown
                         : samples < window  ? 0
                                             : 1 + (samples - window) / c.attr<int64_t>("stride");
  return c.SetShape(Dims{c.shape(0).dim(1), frames, FftLength(window) / 2 + 1});
}

absl::Status LowerSpectrogram(Lowering& l) {
  const Dims& shape = l.output_shape();
  if (NumElements(shape) == 0) return l.Set(Full(l.emitter(), DType::kFloat32, shape, 0));
  const auto window = l.attr<int64_t>("window_size");
  const int64_t length = FftLength(window);
  const Array angles = Iota(l.emitter(), DType::kFloat64, window) *
                       (2 * std::numbers::pi / static_cast<double>(window));
  const Array hann = 0.5 - 0.5 * Apply(ir::Fn::kCos, {angles});
  const Array frames = SlidingWindows(Cast(TransposeMatrices(l.input(0)), DType::kFloat64), 1,
                                      shape[1], l.attr<int64_t>("stride"), window);
  const Array padded = Pad(frames * hann, {0, 0, 0}, {0, 0, length - window}, ScalarLike(hann, 0));
  const int64_t rows = shape[0] * shape[1];
  const auto [real, imaginary] =
      PartsOf(l.emitter().Emit(ir::Fft{length, false}, {Reshape(Packed(padded), {rows, length})},
                               {{DType::kComplex128, {rows, shape[2]}}})[0]);
  const Array power = Square(real) + Square(imaginary);
  return SetResult(l, l.attr<bool>("magnitude_squared") ? power : Sqrt(power));
}

absl::Status MfccShape(ShapeContext& c) {
  constexpr int64_t kMaxChannels = 4096;
  RETURN_IF_ERROR(c.RequireRank(0, 3));
  RETURN_IF_ERROR(c.RequireRank(1, 0));
  const auto channels = c.attr<int64_t>("filterbank_channel_count");
  const auto count = c.attr<int64_t>("dct_coefficient_count");
  REQUIRE(count <= channels && channels <= kMaxChannels, "has ", count, " coefficients and ",
          channels, " channels, but needs coefficients <= channels <= ", kMaxChannels);
  const auto low = c.attr<float>("lower_frequency_limit");
  REQUIRE(low >= 0 && low < c.attr<float>("upper_frequency_limit"),
          "the frequency limits must rise, from zero or more");
  if (const int64_t bins = c.shape(0).dim(2); bins == 0 || bins == 1)
    return c.BadShape(0, "end in at least 2 frequencies");
  return c.SetShape(Dims{c.shape(0).dim(0), c.shape(0).dim(1), count});
}

// Returns the weights [bins, channels] of triangular filters that are evenly spaced in mels.
Array MelFilters(Lowering& l, int64_t bins, int64_t channels) {
  const auto mels = [](const Array& hertz) { return 1127 * Apply(ir::Fn::kLog1p, {hertz / 700}); };
  const Array rate = Cast(l.input(1), DType::kFloat64);
  Ensure(rate > 0, "'sample_rate' must be positive");
  const Array low = ScalarLike(rate, l.attr<float>("lower_frequency_limit"));
  const Array high = ScalarLike(rate, l.attr<float>("upper_frequency_limit"));
  const Array bin_width = rate / (2 * static_cast<double>(bins - 1));
  const Array bin = Cast(Positions(l.emitter(), {bins, channels}, 0), DType::kFloat64);
  const Array center = 1 + Cast(Positions(l.emitter(), {bins, channels}, 1), DType::kFloat64);
  const Array place = (mels(bin * bin_width) - mels(low)) / (mels(high) - mels(low)) *
                      static_cast<double>(channels + 1);
  // TensorFlow always leaves out the constant term, and may leave out the lowest bin in range.
  const Array is_used = (bin >= Floor(1.5 + low / bin_width)) & (bin <= high / bin_width);
  return Select(is_used, Max(1 - Abs(place - center), 0), 0);
}

absl::Status LowerMfcc(Lowering& l) {
  constexpr double kLeastEnergy = 1e-12;
  const Array power = Cast(l.input(0), DType::kFloat64);
  const auto channels = l.attr<int64_t>("filterbank_channel_count");
  const Dims shape = {channels, l.attr<int64_t>("dct_coefficient_count")};
  const Array energies = MatMul(Sqrt(power), MelFilters(l, power.dim(2), channels));
  const Array angles = (0.5 + Cast(Positions(l.emitter(), shape, 0), DType::kFloat64)) *
                       Cast(Positions(l.emitter(), shape, 1), DType::kFloat64) *
                       (std::numbers::pi / static_cast<double>(channels));
  const Array cosines =
      Apply(ir::Fn::kCos, {angles}) * std::sqrt(2 / static_cast<double>(channels));
  return SetResult(l, MatMul(Log(Max(energies, kLeastEnergy)), cosines));
}

void Declare(OpRegistry& ops) {
  ops.Add("AudioSpectrogram(input: float32) -> (spectrogram: float32)")
      .Summary(
          "The magnitudes [channels, frames, frequencies] of Hann windows of [samples, channels].")
      .Required<int64_t>("window_size")
      .AtLeast(2)
      .Required<int64_t>("stride")
      .AtLeast(1)
      .Optional("magnitude_squared", false)
      .Shape(SpectrogramShape)
      .Lower(LowerSpectrogram);
  ops.Add("Mfcc(spectrogram: float32, sample_rate: int32) -> (output: float32)")
      .Summary("The mel-frequency cepstral coefficients of a squared spectrogram.")
      .Optional("upper_frequency_limit", 4000.0F)
      .Optional("lower_frequency_limit", 20.0F)
      .Optional("filterbank_channel_count", int64_t{40})
      .AtLeast(1)
      .Optional("dct_coefficient_count", int64_t{13})
      .AtLeast(1)
      .Shape(MfccShape)
      .Lower(LowerMfcc)
      .Batches(kFirstInput);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
