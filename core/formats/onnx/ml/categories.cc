// Finding, encoding and hashing categories.

#include "core/formats/onnx/ml/scores.h"

namespace tensorweir::onnx_import {
namespace {

// Returns the default that the node gives for values of `dtype`, as a tensor of one element.
absl::StatusOr<Tensor> DefaultValue(OnnxNode& n, DType dtype) {
  if (Tensor given = n.TensorAttr("default_tensor")) {
    REQUIRE(given.dtype() == dtype && given.size() == 1, "'default_tensor' is ", given.type(),
            ", but must be one ", dtype);
    return given;
  }
  if (dtype == DType::kString)
    return Tensor::Of<std::string>({1}, {n.String("default_string", "_Unused")});
  if (kFloatTypes.contains(dtype)) return Tensor::Scalar(dtype, n.Float("default_float", -0.0F));
  return Tensor::Vector(dtype, Dims{n.Int("default_int64", -1)});
}

// Replaces each element with the value of its key.
absl::Status MapElements(OnnxNode& n, const Tensor& keys, const Tensor& values) {
  REQUIRE(keys.size() == values.size(), "has ", keys.size(), " keys, but ", values.size(),
          " values");
  ASSIGN_OR_RETURN(const Tensor fallback, DefaultValue(n, values.dtype()));
  ASSIGN_OR_RETURN(Tensor table,
                   JoinElements({values.dtype(), {values.size() + 1}}, {{values, fallback}}));
  const Expr positions =
      Op("IndexOf", {n.input()}, {{"keys", Literal::Of(keys.Reshaped({keys.size()}))}});
  return n.Set(Gather(n.builder().Constant(std::move(table)), positions));
}

// The input's type says in which direction to map.
absl::Status MapEitherWay(OnnxNode& n, const std::vector<std::string>& names, const Dims& numbers) {
  return n.input().dtype() == DType::kString ? MapElements(n, VectorOf(names), VectorOf(numbers))
                                             : MapElements(n, VectorOf(numbers), VectorOf(names));
}

// Returns the one list whose attribute begins with `prefix`.
absl::StatusOr<Tensor> ListOf(OnnxNode& n, const std::string& prefix) {
  std::vector<Tensor> found;
  if (n.has_attr(prefix + "_strings")) found.push_back(VectorOf(n.Strings(prefix + "_strings")));
  if (n.has_attr(prefix + "_int64s")) found.push_back(VectorOf(n.Ints(prefix + "_int64s")));
  if (n.has_attr(prefix + "_floats")) found.push_back(VectorOf(n.Floats(prefix + "_floats")));
  if (Tensor tensor = n.TensorAttr(prefix + "_tensor")) found.push_back(std::move(tensor));
  if (found.size() > 1) std::erase_if(found, [](const Tensor& list) { return list.size() == 0; });
  REQUIRE(found.size() == 1, "needs one list of ", prefix, ", but has ", found.size());
  return found[0];
}

absl::Status LabelEncoder(OnnxNode& n) {
  if (n.opset() == 1) {
    const std::vector<std::string> names = n.Strings("classes_strings");
    return MapEitherWay(n, names, AxisRange(0, std::ssize(names)));
  }
  ASSIGN_OR_RETURN(const Tensor keys, ListOf(n, "keys"));
  ASSIGN_OR_RETURN(const Tensor values, ListOf(n, "values"));
  return MapElements(n, keys, values);
}

absl::Status OneHotEncoder(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Tensor categories, ListOf(n, "cats"));
  const Expr x = n.input().dtype() == DType::kString ? n.input() : Cast(n.input(), DType::kInt64);
  const Expr positions = Op(
      "IndexOf", {x}, {{"keys", Literal::Of(categories)}, {"must_find", !n.Flag("zeros", true)}});
  GraphBuilder& b = n.builder();
  return n.Set(Op("OneHot", {positions, b.Scalar(DType::kInt32, categories.size()),
                             b.Scalar(DType::kFloat32, 1), b.Scalar(DType::kFloat32, 0)}));
}

absl::Status MurmurHash3(OnnxNode& n) {
  const Expr hashes = Op("MurmurHash3", {n.input()}, {{"salt", n.Int("seed", 0)}});
  return n.Set(n.Flag("positive", true) ? hashes
                                        : Op("Bitcast", {hashes}, {{"type", DType::kInt32}}));
}

absl::Status Unique(OnnxNode& n) {
  const int64_t axis = n.Int("axis", 0);
  const Expr x = n.has_attr("axis") ? n.input() : Reshape(n.input(), Dims{-1});
  Expr y = Op("UniqueWithCountsV2", {x, Int64s(x, {axis})}, {{"out_idx", DType::kInt64}});
  Expr groups = y.output(1);
  Expr counts = y.output(2);
  if (n.Flag("sorted", true)) {
    const Expr order = Op("LexicalOrder", {y}, {{"axis", axis}});
    y = Gather(y, order, axis);
    groups = Gather(Op("InvertPermutation", {order}), groups);
    counts = Gather(counts, order);
  }
  const Expr positions = Range(Int64(x, 0), Dim(x, axis));
  RETURN_IF_ERROR(n.Set(Op("UnsortedSegmentMin", {positions, groups, Dim(counts, 0)}), 1));
  RETURN_IF_ERROR(n.Set(groups, 2));
  RETURN_IF_ERROR(n.Set(counts, 3));
  return n.Set(y);
}

void Declare(Rules& rules) {
  rules.Add("ai.onnx.ml.CategoryMapper", [](OnnxNode& n) {
    return MapEitherWay(n, n.Strings("cats_strings"), n.Ints("cats_int64s"));
  });
  rules.Add("ai.onnx.ml.LabelEncoder", LabelEncoder);
  rules.Add("ai.onnx.ml.OneHotEncoder", OneHotEncoder);
  rules.Add("com.microsoft.MurmurHash3", MurmurHash3);
  rules.Add("Unique", Unique);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
