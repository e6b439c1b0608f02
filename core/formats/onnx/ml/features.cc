// Picking, filling in and scaling numeric features, which lie along the last axis.

#include <cmath>

#include "core/formats/onnx/ml/scores.h"

namespace tensorweir::onnx_import {
namespace {

// Returns a constant that broadcasts over x, from one value or from one for each feature.
absl::StatusOr<Expr> PerFeature(const Expr& x, const Tensor& values, std::string_view name) {
  const int64_t features = x.shape().rank() == 0 ? 1 : x.shape().dim(-1);
  REQUIRE(values.size() == 1 || (values.size() > 0 && DimsAgree(values.size(), features)),
          Quote(name), " has ", values.size(), " entries, but the input has shape ", x.shape());
  const Expr constant =
      Cast(x.builder->Constant(values.size() == 1 ? values.Reshaped({}) : values), x.dtype());
  if (values.size() == 1 || features != kUnknown) return constant;
  // A single feature would otherwise broadcast to all of them.
  return Reshape(constant, Unsqueeze(Dim(x, -1), {0}));
}

absl::Status Scaler(OnnxNode& n) {
  Expr y = n.input().dtype() == DType::kFloat64 ? n.input() : Cast(n.input(), DType::kFloat32);
  for (const auto& [name, op] : {std::pair("offset", "Sub"), {"scale", "Mul"}}) {
    if (!n.has_attr(name)) continue;
    ASSIGN_OR_RETURN(const Expr values, PerFeature(y, VectorOf(n.Floats(name)), name));
    y = Op(op, {y, values});
  }
  return n.Set(Cast(y, DType::kFloat32));
}

absl::Status Imputer(OnnxNode& n) {
  const Expr x = n.input();
  if (!kFloatTypes.contains(x.dtype())) {
    constexpr char kName[] = "imputed_value_int64s";
    ASSIGN_OR_RETURN(const Expr values, PerFeature(x, VectorOf(n.Ints(kName)), kName));
    const Expr replaced = Int64(x, n.Int("replaced_value_int64", 0));
    return n.Set(Select(Op("Equal", {Cast(x, DType::kInt64), replaced}), values, x));
  }
  constexpr char kName[] = "imputed_value_floats";
  ASSIGN_OR_RETURN(const Expr values, PerFeature(x, VectorOf(n.Floats(kName)), kName));
  const float replaced = n.Float("replaced_value_float", 0);
  return n.Set(
      Select(std::isnan(replaced) ? Op("IsNan", {x}) : Op("Equal", {x, ScalarLike(x, replaced)}),
             values, x));
}

// A row whose norm is zero stays as it is.
absl::Status Normalizer(OnnxNode& n) {
  const Expr x = Cast(n.input(), DType::kFloat32);
  const Expr last = Int64(x, -1);
  const std::string kind = n.String("norm", "MAX");
  REQUIRE(kind == "MAX" || kind == "L1" || kind == "L2", "'norm' is ", Quote(kind),
          ", but must be MAX, L1 or L2");
  const Expr norm = kind == "MAX"  ? Reduce("Max", x, last)
                    : kind == "L1" ? Reduce("Sum", Op("Abs", {x}), last)
                                   : Op("Sqrt", {Reduce("Sum", x * x, last)});
  return n.Set(x / Select(IsZero(norm), ScalarLike(x, 1), norm));
}

absl::Status Binarizer(OnnxNode& n) {
  const Expr x = AsReal(n.input());
  return n.Set(Cast(Less(ScalarLike(x, n.Float("threshold", 0)), x), n.input().dtype()));
}

// A vector counts as one row.
absl::Status ArrayFeatureExtractor(OnnxNode& n) {
  const Expr x = n.input(0);
  const Expr indices = n.input(1).shape().rank() == 1 ? n.input(1) : Reshape(n.input(1), Dims{-1});
  const Expr picked = Gather(x, indices, -1);
  if (x.shape().has_rank()) return n.Set(x.shape().rank() == 1 ? Unsqueeze(picked, {0}) : picked);
  const Expr added = Cast(Less(Rank64(x), Int64(x, 2)), DType::kInt64);
  const Expr ones = Op("Fill", {Unsqueeze(added, {0}), Int64(x, 1)});
  return n.Set(Reshape(picked, Concat({ones, Shape64(picked)})));
}

// Each input is cut, or padded with zeros, to the width that the node gives it.
absl::Status FeatureVectorizer(OnnxNode& n) {
  const Dims widths = n.Ints("inputdimensions");
  REQUIRE(!widths.empty() && std::ssize(widths) == n.num_inputs(), "'inputdimensions' has ",
          widths.size(), " entries for ", n.num_inputs(), " inputs");
  Exprs parts;
  for (int i = 0; i < n.num_inputs(); ++i) {
    REQUIRE(widths[i] >= 0, "'inputdimensions' has ", widths[i], ", which is negative");
    Expr x = Cast(n.input(i), DType::kFloat32);
    if (x.shape().rank() > 2)
      x = Reshape(x, Concat({SliceAxis(Shape64(x), 0, 0, 1), Int64s(x, {-1})}));
    ASSIGN_OR_RETURN(x, AsRows(x));
    if (x.shape().dim(1) != widths[i]) {
      const Expr margins = n.builder().Constant(Tensor::Of<int64_t>({2, 2}, {0, 0, 0, widths[i]}));
      x = SliceAxis(Op("Pad", {x, margins}), 1, 0, widths[i]);
    }
    parts.push_back(x);
  }
  return n.Set(Concat(parts, 1));
}

void Declare(Rules& rules) {
  rules.Add("ai.onnx.ml.ArrayFeatureExtractor", ArrayFeatureExtractor);
  rules.Add("ai.onnx.ml.Binarizer", Binarizer);
  rules.Add("ai.onnx.ml.FeatureVectorizer", FeatureVectorizer);
  rules.Add("ai.onnx.ml.Imputer", Imputer);
  rules.Add("ai.onnx.ml.Normalizer", Normalizer);
  rules.Add("ai.onnx.ml.Scaler", Scaler);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
