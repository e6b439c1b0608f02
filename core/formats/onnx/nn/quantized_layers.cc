// ONNX Runtime's ops from quantized tensors to quantized tensors, other than products. Each
// dequantizes its inputs, computes in floats and quantizes the result.

#include "core/formats/onnx/nn/image.h"
#include "core/formats/onnx/nn/pooling.h"
#include "core/formats/onnx/nn/quantization.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

Expr ZeroOfTensor(OnnxNode& n, int i) { return n.has_input(i) ? AsScalar(n.input(i)) : Expr(); }

// Returns the numbers that an input stands for. Its scale and its zero point come after it.
Expr RealInput(OnnxNode& n, int i) {
  return Centered(n.input(i), ZeroOfTensor(n, i + 2)) * AsScalar(n.setting(i + 1));
}

// Sets the output to y, quantized by the scale in input i and the zero point after it. It has the
// type of the input `like`.
absl::Status SetQuantized(OnnxNode& n, const Expr& y, int i, int like = 0) {
  return n.Set(
      RoundToType(y / AsScalar(n.setting(i)), ZeroOfTensor(n, i + 1), n.input(like).dtype()));
}

absl::Status QLinearGlobalAveragePool(OnnxNode& n) {
  const Expr x = n.input();
  const Expr axes = n.Flag("channels_last") ? SliceAxis(AxesFrom(x, 1), 0, 0, -1) : AxesFrom(x, 2);
  const Expr mean = Reduce("Mean", Centered(x, ZeroOfTensor(n, 2), DType::kFloat64), axes);
  return SetQuantized(n, Cast(mean, DType::kFloat32) * AsScalar(n.setting(1)), 3);
}

absl::Status QLinearAveragePool(OnnxNode& n) {
  const bool is_last = n.Flag("channels_last");
  Expr x = RealInput(n, 0);
  int axes = 0;
  if (is_last) {
    ASSIGN_OR_RETURN(axes, SpatialAxes(x));
    x = ChannelsFirst(x, axes);
  }
  ASSIGN_OR_RETURN(const Expr y, AverageOverWindows(n, x));
  return SetQuantized(n, is_last ? ChannelsLast(y, axes) : y, 3);
}

absl::Status QLinearLeakyRelu(OnnxNode& n) {
  const Expr x = RealInput(n, 0);
  return SetQuantized(n, Select(IsNegative(x), n.Float("alpha", 0.01F) * x, x), 3);
}

// Before opset 13, a softmax is over all the axes from `axis` on.
absl::Status QLinearSoftmax(OnnxNode& n) {
  const Expr x = RealInput(n, 0);
  if (n.RequiredInt("opset") >= 13)
    return SetQuantized(n, AlongAxis("Softmax", x, n.Int("axis", -1)), 3);
  const Expr axes = AxesFrom(x, n.Int("axis", -1));
  const Expr powers = Op("Exp", {x - Reduce("Max", x, axes)});
  return SetQuantized(n, powers / Reduce("Sum", powers, axes), 3);
}

// The result's scale and zero point are the first inputs.
absl::Status QLinearConcat(OnnxNode& n) {
  REQUIRE(n.num_inputs() >= 5 && n.num_inputs() % 3 == 2, "has ", n.num_inputs(),
          " inputs, but needs 2 for the result and 3 for each tensor");
  Exprs parts;
  for (int i = 2; i < n.num_inputs(); i += 3) parts.push_back(RealInput(n, i));
  return SetQuantized(n, Concat(parts, n.RequiredInt("axis")), 0, 2);
}

absl::Status QLinearWhere(OnnxNode& n) {
  return SetQuantized(n, Select(n.input(0), RealInput(n, 1), RealInput(n, 4)), 7, 1);
}

void Declare(Rules& rules) {
  rules.Add("com.microsoft.QLinearAdd",
            [](OnnxNode& n) { return SetQuantized(n, RealInput(n, 0) + RealInput(n, 3), 6); });
  rules.Add("com.microsoft.QLinearMul",
            [](OnnxNode& n) { return SetQuantized(n, RealInput(n, 0) * RealInput(n, 3), 6); });
  rules.Add("com.microsoft.QLinearGlobalAveragePool", QLinearGlobalAveragePool);
  rules.Add("com.microsoft.QLinearAveragePool", QLinearAveragePool);
  rules.Add("com.microsoft.QLinearLeakyRelu", QLinearLeakyRelu);
  rules.Add("com.microsoft.QLinearSigmoid",
            [](OnnxNode& n) { return SetQuantized(n, Op("Sigmoid", {RealInput(n, 0)}), 3); });
  rules.Add("com.microsoft.QLinearSoftmax", QLinearSoftmax);
  rules.Add("com.microsoft.QLinearConcat", QLinearConcat);
  rules.Add("com.microsoft.QLinearWhere", QLinearWhere);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
