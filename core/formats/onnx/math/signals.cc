// Windows, Fourier transforms and the mel scale. A signal's last axis has its real part, and its
// imaginary one if it is complex.

#include <numbers>

#include "core/formats/onnx/support/extents.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

Expr Precise(const Expr& x) { return Cast(x, DType::kFloat64); }

absl::Status SetAsAsked(OnnxNode& n, const Expr& y) {
  return n.Set(Cast(y, n.ElementType("output_datatype", DType::kFloat32)));
}

// Sets the window whose value at the angle t is a0 - a1 * cos(t) + a2 * cos(2 * t).
absl::Status CosineWindow(OnnxNode& n, double a0, double a1, double a2 = 0) {
  const Expr size = AsExtent(n.input());
  const Expr period = n.Flag("periodic", true) ? size : size - Int64(size, 1);
  const Expr angles = 2 * std::numbers::pi * Precise(CountTo(size)) / Precise(period);
  return SetAsAsked(n, a0 - a1 * Op("Cos", {angles}) + a2 * Op("Cos", {2 * angles}));
}

absl::Status HammingWindow(OnnxNode& n) {
  if (n.opset() < 29) return CosineWindow(n, 25.0 / 46, 21.0 / 46);
  return CosineWindow(n, n.Float("alpha", 0.54F), n.Float("beta", 0.46F));
}

// Each band is a triangle that peaks at one bin and ends at the peaks of its neighbours.
absl::Status MelWeightMatrix(OnnxNode& n) {
  constexpr double kCornerHertz = 700;
  const Expr points = AsExtent(n.input(0)) + Int64(n.input(0), 2);
  const Expr length = AsExtent(n.input(1));
  const auto number = [&](int i) { return Precise(AsScalar(n.setting(i))); };
  // The mel scale's constant factor would cancel.
  const auto mel = [&](int i) { return Op("Log1p", {1 / kCornerHertz * number(i)}); };
  const Expr mels = Precise(CountTo(points)) * ((mel(4) - mel(3)) / Precise(points)) + mel(3);
  const Expr peaks =
      Op("Floor", {(1 + Precise(length)) * (kCornerHertz * Op("Expm1", {mels})) / number(2)});
  const Expr left = SliceAxis(peaks, 0, 0, -2);
  const Expr peak = SliceAxis(peaks, 0, 1, -1);
  const Expr right = SliceAxis(peaks, 0, 2);
  const Expr bins = Unsqueeze(Precise(CountTo(1 + length / Int64(length, 2))), {1});
  const Expr slope =
      Select(Less(bins, peak), (bins - left) / (peak - left), (right - bins) / (right - peak));
  return SetAsAsked(
      n, Select(Op("Equal", {bins, peak}), ScalarLike(bins, 1), Max(slope, ScalarLike(bins, 0))));
}

// Returns the first `count` samples of signals [..., samples, parts], with zeros past their end.
Expr Resized(const Expr& x, const Expr& count) {
  const Expr padded = PadEnd(x, -2, Max(count - Dim(x, -2), Int64(x, 0)));
  return Gather(padded, CountTo(count), -2);
}

Expr AsComplex(const Expr& x) { return PadEnd(Widen(x), -1, 2 - Dim(x, -1)); }

// Returns how many frequencies of a real signal are no mirror images of others.
Expr OneSide(const Expr& length) { return 1 + length / Int64(length, 2); }

Expr Spectrum(const Expr& x, bool is_onesided) {
  const Expr y = Op("FourierTransform", {AsComplex(x)});
  return is_onesided ? Gather(y, CountTo(OneSide(Dim(x, -2))), -2) : y;
}

// Returns the whole spectrum of a real signal, given one side of it.
Expr BothSides(const Expr& side, const Expr& length) {
  const Expr bins = CountTo(length);
  const Expr mirrors = length - bins;
  const Expr y = Gather(Resized(side, OneSide(length)), Min(bins, mirrors), -2);
  const Expr conjugates = y * Cast(Int64s(y, {1, -1}), y.dtype());
  return Select(Unsqueeze(Less(mirrors, bins), {1}), conjugates, y);
}

absl::Status Dft(OnnxNode& n) {
  ASSIGN_OR_RETURN(const int rank, RankOf(n.input(), 2));
  // An axis that is fed leaves the order of the axes open until a plan is made.
  const Expr axis = n.has_input(2) ? AsExtent(n.input(2))
                                   : Int64(n.input(), n.Int("axis", n.opset() < 20 ? 1 : -2));
  const Expr signal_axes = Int64s(axis, AxisRange(0, rank - 1));
  const Expr along = Flatten(WrapNegative(axis, Int64(axis, rank)));
  const Expr last = Int64s(axis, {rank - 2});
  const Expr order = Concat({WithAxes(signal_axes, Concat({along, last}), Concat({last, along})),
                             Int64s(axis, {rank - 1})});
  const auto swapped = [&](const Expr& x) { return OfRank(Op("Transpose", {x, order}), rank); };

  const Expr x = swapped(n.input());
  const bool is_onesided = n.Flag("onesided");
  const bool is_inverse = n.Flag("inverse");
  Expr length = Dim(x, -2);
  if (is_inverse && is_onesided) length = -2 + 2 * length;
  if (n.has_input(1)) length = AsExtent(n.input(1));
  const Expr cut = n.has_input(1) ? Resized(x, length) : x;
  if (!is_inverse) return n.Set(swapped(Cast(Spectrum(cut, is_onesided), x.dtype())));
  const Expr spectrum = is_onesided ? BothSides(AsComplex(x), length) : AsComplex(cut);
  Expr y = Op("FourierTransform", {spectrum}, {{"inverse", true}}) / Cast(length, spectrum.dtype());
  if (is_onesided) y = SliceAxis(y, -1, 0, 1);
  return n.Set(swapped(Cast(y, x.dtype())));
}

absl::Status Stft(OnnxNode& n) {
  // Some exporters leave the last axis of a real signal out.
  const Expr x = n.input().shape().rank() == 2 ? Unsqueeze(n.input(), {2}) : OfRank(n.input(), 3);
  const Expr step = AsExtent(n.input(1));
  const Expr length = n.has_input(3)   ? AsExtent(n.input(3))
                      : n.has_input(2) ? Dim(n.statistic(2), 0)
                                       : Dim(x, 1);
  const Expr starts = Op("Range", {Int64(x, 0), 1 + Dim(x, 1) - length, step});
  Expr frames = Gather(Widen(x), Unsqueeze(starts, {1}) + CountTo(length), 1);
  if (n.has_input(2)) frames = frames * ReshapeTo(Widen(n.statistic(2)), {length, Int64(x, 1)});
  return n.Set(Cast(Spectrum(OfRank(frames, 4), n.Flag("onesided", true)), x.dtype()));
}

void Declare(Rules& rules) {
  rules.Add("HannWindow", [](OnnxNode& n) { return CosineWindow(n, 0.5, 0.5); });
  rules.Add("HammingWindow", HammingWindow);
  rules.Add("BlackmanWindow", [](OnnxNode& n) { return CosineWindow(n, 0.42, 0.5, 0.08); });
  rules.Add("MelWeightMatrix", MelWeightMatrix);
  rules.Add("DFT", Dft);
  rules.Add("STFT", Stft);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
