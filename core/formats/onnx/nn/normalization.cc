// Normalization by layer, batch, instance and group, and by norms.

#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// Holds the statistics of x along some axes, which they keep with size 1.
struct Moments {
  Moments(const Expr& x, const Expr& axes)
      : mean(Reduce("Mean", x, axes)),
        centered(x - mean),
        variance(Reduce("Mean", centered * centered, axes)) {}

  Expr mean;
  Expr centered;
  Expr variance;
};

Expr InverseDeviation(OnnxNode& n, const Expr& variance) {
  return Op("Rsqrt", {n.Float("epsilon", 1e-5F) + variance});
}

// Returns the input in the type that statistics are taken in, which is never less exact than it.
Expr Stashed(OnnxNode& n) {
  const DType stash = n.ElementType("stash_type", DType::kFloat32);
  return stash == DType::kFloat64 ? Cast(n.input(), stash) : Widen(n.input());
}

absl::Status LayerNormalization(OnnxNode& n) {
  const Expr x = Stashed(n);
  const Moments moments(x, AxesFrom(x, n.Int("axis", -1)));
  const Expr inverse = InverseDeviation(n, moments.variance);
  const DType stash = n.ElementType("stash_type", DType::kFloat32);
  RETURN_IF_ERROR(n.Set(Cast(moments.mean, stash), 1));
  RETURN_IF_ERROR(n.Set(Cast(inverse, stash), 2));
  const Expr y = Cast(moments.centered * inverse, n.input().dtype()) * n.input(1);
  return n.Set(n.has_input(2) ? y + n.input(2) : y);
}

absl::Status RmsNormalization(OnnxNode& n) {
  const Expr x = Stashed(n);
  const Expr power = Reduce("Mean", x * x, AxesFrom(x, n.Int("axis", -1)));
  return n.Set(Cast(x * InverseDeviation(n, power), n.input(1).dtype()) * n.input(1));
}

absl::Status BatchNormalization(OnnxNode& n) {
  const Expr x = Widen(n.input());
  // Without `spatial`, the parameters have an element for each place in the image too.
  const bool is_spatial = n.Flag("spatial", true);
  const auto spread = [&](const Expr& v) {
    return is_spatial ? PerChannel(Cast(v, x.dtype()), x) : Cast(v, x.dtype());
  };
  Expr centered = x - spread(n.statistic(3));
  Expr variance = spread(n.statistic(4));
  if (n.Flag("training_mode", n.opset() < 14 && n.wants(1))) {
    const Expr first = Int64s(x, {0});
    const Moments batch(x, is_spatial ? Concat({first, AxesFrom(x, 2)}) : first);
    const double momentum = n.Float("momentum", 0.9F);
    for (const auto& [input, now] : {std::pair(3, batch.mean), {4, batch.variance}}) {
      const Expr old = n.statistic(input);
      const Expr seen = Cast(Reshape(now, Shape64(old)), old.dtype());
      RETURN_IF_ERROR(n.Set(momentum * old + (1 - momentum) * seen, input - 2));
      RETURN_IF_ERROR(n.Set(seen, input));
    }
    centered = batch.centered;
    variance = batch.variance;
  }
  const Expr y =
      centered * (InverseDeviation(n, variance) * spread(n.input(1))) + spread(n.input(2));
  return n.Set(Cast(y, n.input().dtype()));
}

// Normalizes x along its axes from 2 on.
Expr Standardize(OnnxNode& n, const Expr& x) {
  const Moments moments(x, AxesFrom(x, 2));
  return moments.centered * InverseDeviation(n, moments.variance);
}

// Applies the scale and the bias along axis 1.
Expr Affine(OnnxNode& n, const Expr& x) {
  return x * PerChannel(Cast(n.input(1), x.dtype()), x) +
         PerChannel(Cast(n.input(2), x.dtype()), x);
}

// The scale and the bias are by group before opset 21, and by channel from then on.
absl::Status GroupNormalization(OnnxNode& n) {
  const Expr x = Stashed(n);
  const int64_t groups = n.RequiredInt("num_groups");
  REQUIRE(groups > 0, "'num_groups' is ", groups, ", but must be positive");
  const Expr shape = Shape64(x);
  const Expr width = SliceAxis(shape, 0, 1, 2) / Int64(x, groups);
  const Expr grouped =
      Standardize(n, Reshape(x, Concat({SliceAxis(shape, 0, 0, 1), Int64s(x, {groups}), width,
                                        SliceAxis(shape, 0, 2)})));
  const Expr y =
      n.opset() < 21 ? Reshape(Affine(n, grouped), shape) : Affine(n, Reshape(grouped, shape));
  return n.Set(Cast(y, n.input().dtype()));
}

absl::Status MeanVarianceNormalization(OnnxNode& n) {
  const Expr x = Widen(n.input());
  const Dims axes = n.Ints("axes", {0, 2, 3});
  const Moments moments(x, axes.empty() ? AxesFrom(x, 0) : Int64s(x, axes));
  const Expr deviation = n.Float("epsilon", 1e-9F) + Op("Sqrt", {moments.variance});
  return n.Set(Cast(moments.centered / deviation, n.input().dtype()));
}

absl::Status LpNormalization(OnnxNode& n) {
  const Expr x = Widen(n.input());
  const int64_t p = n.Int("p", 2);
  REQUIRE(p == 1 || p == 2, "'p' is ", p, ", but must be 1 or 2");
  const Expr axis = Int64(x, n.Int("axis", -1));
  const Expr norm = p == 1 ? Reduce("Sum", Op("Abs", {x}), axis) : Reduce("EuclideanNorm", x, axis);
  return n.Set(Cast(Op("DivNoNan", {x, norm}), n.input().dtype()));
}

void Declare(Rules& rules) {
  rules.Add("LayerNormalization", LayerNormalization);
  rules.Add("RMSNormalization", RmsNormalization);
  rules.Add("BatchNormalization", BatchNormalization);
  rules.Add("InstanceNormalization", [](OnnxNode& n) {
    return n.Set(Cast(Affine(n, Standardize(n, Widen(n.input()))), n.input().dtype()));
  });
  rules.Add("GroupNormalization", GroupNormalization);
  rules.Add("MeanVarianceNormalization", MeanVarianceNormalization);
  rules.Add("LpNormalization", LpNormalization);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
