// Tensors that are made from attributes and sizes.

#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

template <typename T>
Tensor VectorOf(const std::vector<T>& elements) {
  return Tensor::Of<T>({std::ssize(elements)}, elements);
}

Tensor ValueOf(OnnxNode& n) {
  if (n.has_attr("value_int")) return Tensor::Of<int64_t>({}, {n.Int("value_int", 0)});
  if (n.has_attr("value_float")) return Tensor::Of<float>({}, {n.Float("value_float", 0)});
  if (n.has_attr("value_string")) return Tensor::Of<std::string>({}, {n.String("value_string")});
  if (n.has_attr("value_ints")) return Tensor::Vector(DType::kInt64, n.Ints("value_ints"));
  if (n.has_attr("value_floats")) return VectorOf(n.Floats("value_floats"));
  if (n.has_attr("value_strings")) return VectorOf(n.Strings("value_strings"));
  return n.TensorAttr(n.has_attr("sparse_value") ? "sparse_value" : "value");
}

absl::Status Constant(OnnxNode& n) {
  Tensor value = ValueOf(n);
  REQUIRE(value, "has no attribute with a value");
  return n.Set(n.builder().Constant(std::move(value)));
}

absl::Status ConstantOfShape(OnnxNode& n) {
  const Tensor value = n.has_attr("value") ? n.TensorAttr("value") : Tensor::Of<float>({}, {0});
  REQUIRE(value && value.size() == 1, "'value' must have one element");
  return n.Set(Op("Fill", {n.input(), n.builder().Constant(value.Reshaped({}))}));
}

absl::Status RangeRule(OnnxNode& n) {
  const auto bound = [&](int i) { return Widen(AsScalar(n.setting(i))); };
  return n.Set(Cast(Op("Range", {bound(0), bound(1), bound(2)}), n.setting(0).dtype()));
}

// Returns, for each place in a matrix of x, its column less its row.
Expr Diagonals(const Expr& x) {
  const auto count = [&](int64_t axis) { return Range(Int64(x, 0), Dim(x, axis)); };
  return count(-1) - Unsqueeze(count(-2), {1});
}

absl::Status EyeLike(OnnxNode& n) {
  const Expr x = n.input();
  return n.Set(Cast(Op("Equal", {Diagonals(x), Int64(x, n.Int("k", 0))}),
                    n.ElementType("dtype", x.dtype())));
}

absl::Status Trilu(OnnxNode& n) {
  const Expr x = n.input();
  const Expr k = n.has_input(1) ? AsScalar(n.input(1)) : Int64(x, 0);
  const Expr kept = Op(n.Flag("upper", true) ? "GreaterEqual" : "LessEqual", {Diagonals(x), k});
  return n.Set(Select(kept, x, ZerosLike(x)));
}

absl::Status OneHot(OnnxNode& n) {
  const Expr depth = Cast(AsScalar(n.setting(1)), DType::kInt64);
  Expr indices = Cast(n.input(0), DType::kInt64);
  if (n.opset() >= 11) indices = WrapNegative(indices, depth);
  int64_t axis = n.Int("axis", -1);
  if (axis < -1) {
    ASSIGN_OR_RETURN(const int rank, RankOf(n.input(0)));
    ASSIGN_OR_RETURN(axis, NormalizeAxis(axis, rank + 1));
  }
  const auto value = [&](int64_t i) { return Gather(n.setting(2), Int64(depth, i)); };
  // The bound keeps a huge depth from wrapping into a small one.
  return n.Set(Op("OneHot", {indices, AsInts(Clamp(depth, -1, INT32_MAX)), value(1), value(0)},
                  {{"axis", axis}}));
}

void Declare(Rules& rules) {
  rules.Add("Constant", Constant);
  rules.Add("ConstantOfShape", ConstantOfShape);
  rules.Add("Range", RangeRule);
  rules.Add("EyeLike", EyeLike);
  rules.Add("Trilu", Trilu);
  rules.Add("OneHot", OneHot);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
