#include "core/formats/onnx/control/values.h"

#include "core/formats/onnx/control/known_condition.h"

namespace tensorweir::onnx_import {
namespace {

std::string KindOf(const ValueType& type) {
  return absl::StrCat(type.is_optional ? "an optional " : "a ",
                      type.is_sequence ? "sequence of " : "tensor of ", type.dtype);
}

PartialShape CommonShape(const PartialShape& a, const PartialShape& b) {
  if (!a.has_rank() || a.rank() != b.rank()) return {};
  Dims dims = a.dims();
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (dims[axis] != b.dim(axis)) dims[axis] = kUnknown;
  }
  return dims;
}

Expr MoveAxis(const Expr& x, int64_t axis, bool to_front) {
  if (axis == 0) return x;
  const int rank = x.shape().rank();
  const absl::StatusOr<int> known = NormalizeAxis(axis, rank == kUnknown ? kMaxRank : rank);
  x.builder->Fail(known.status());
  if (!known.ok()) return {x.builder};
  if (rank != kUnknown) {
    const Dims moved =
        to_front ? Join({*known}, AxisRange(0, *known)) : Join(AxisRange(1, *known + 1), {0});
    return Transpose(x, Join(moved, AxisRange(*known + 1, rank)));
  }
  const Expr place = WrapNegative(Int64(x, axis), Rank64(x));
  const Expr order =
      Concat({Flatten(place), Range(Int64(x, 0), place), Range(1 + place, Rank64(x))});
  return Op("Transpose", {x, to_front ? order : Op("InvertPermutation", {order})});
}

}  // namespace

InferredType InferredTypeOf(const OnnxNode& n, const Expr& value) {
  return {n.TypeOf(value), value && (value.edge.node->op_name == "EmptyTensorList" ||
                                     value.edge.node->op_name == "OptionalNone")};
}

absl::StatusOr<InferredType> CommonType(const InferredType& a, const InferredType& b) {
  REQUIRE(a.dtype == b.dtype && a.is_sequence == b.is_sequence && a.is_optional == b.is_optional,
          "it cannot be both ", KindOf(a), " and ", KindOf(b));
  if (a.is_empty || b.is_empty) return b.is_empty ? a : b;
  InferredType both = a;
  both.shape = CommonShape(a.shape, b.shape);
  return both;
}

Expr Described(OnnxNode& n, const Expr& value, const ValueType& type) {
  if (value.dtype() == DType::kVariant) n.Describe(value, type);
  return value;
}

absl::StatusOr<ValueType> TensorTypeOf(OnnxNode& n, const Expr& value) {
  RETURN_IF_ERROR(n.builder().status());
  REQUIRE(kTensorTypes.contains(value.dtype()), "needs a tensor, but is given ",
          KindOf(n.TypeOf(value)));
  return n.TypeOf(value);
}

absl::StatusOr<ValueType> SequenceTypeOf(OnnxNode& n, const Expr& value) {
  RETURN_IF_ERROR(n.builder().status());
  ValueType type = n.TypeOf(value);
  REQUIRE(type.is_sequence && !type.is_optional, "needs a sequence, but is given ", KindOf(type));
  return type;
}

Expr ShapeHint(const Expr& like, const PartialShape& shape) {
  if (!shape.has_rank()) return like.builder->Scalar(DType::kInt32, kUnknown);
  Dims dims = shape.dims();
  std::ranges::replace_if(dims, [](int64_t size) { return size > INT32_MAX; }, kUnknown);
  return like.builder->Ints(dims);
}

Expr EmptySequence(OnnxNode& n, DType dtype) {
  const Expr any = n.builder().Scalar(DType::kInt32, kUnknown);
  return Described(n, Op("EmptyTensorList", {any, any}, {{"element_dtype", dtype}}),
                   {.dtype = dtype, .is_sequence = true});
}

Expr RowsOf(OnnxNode& n, const Expr& x) {
  const PartialShape row = x.shape().rank() > 0 ? Tail(x.shape().dims(), 1) : PartialShape();
  return Described(n, Op("TensorListFromTensor", {x, ShapeHint(x, {})}),
                   {.dtype = x.dtype(), .shape = row, .is_sequence = true});
}

Expr SequenceLength(const Expr& sequence) {
  return Cast(Op("TensorListLength", {sequence}), DType::kInt64);
}

// The bounds keep a huge position from wrapping into a valid one.
Expr ListIndex(const Expr& position) { return AsInts(Clamp(position, INT32_MIN, INT32_MAX)); }

Expr ItemAt(OnnxNode& n, const Expr& sequence, const Expr& position) {
  const ValueType type = n.TypeOf(sequence);
  return Op("TensorListGetItem", {sequence, ListIndex(position), ShapeHint(sequence, type.shape)},
            {{"element_dtype", type.dtype}});
}

Expr AsOptional(OnnxNode& n, const Expr& value) {
  ValueType type = n.TypeOf(value);
  if (std::exchange(type.is_optional, true)) return value;
  return Described(n, Op("OptionalFromValue", {value}), type);
}

Expr WithoutOptional(OnnxNode& n, const Expr& value) {
  ValueType type = n.TypeOf(value);
  if (!std::exchange(type.is_optional, false)) return value;
  const NamedAttrs attrs = {
      {"output_types", std::vector{type.is_sequence ? DType::kVariant : type.dtype}},
      {"output_shapes", std::vector{type.shape}}};
  return Described(n, Op("OptionalGetValue", {value}, attrs), type);
}

Expr Checked(const Expr& x, const Expr& condition, const std::string& message) {
  if (KnownCondition(condition).value_or(false)) return x;
  GraphBuilder& builder = *x.builder;
  const Expr check =
      Op("Assert", {condition, builder.Constant(Tensor::Of<std::string>({}, {message}))});
  std::vector<const Node*> before = builder.RunAfter({check.edge.node});
  // Unlike an Identity, this hides a known value, which other rules would use without the check.
  const Expr checked = Op("EnsureShape", {x}, {{"shape", x.shape()}});
  builder.RunAfter(std::move(before));
  return checked;
}

Expr MoveToFront(const Expr& x, int64_t axis) { return MoveAxis(x, axis, /*to_front=*/true); }
Expr MoveFromFront(const Expr& x, int64_t axis) { return MoveAxis(x, axis, /*to_front=*/false); }

}  // namespace tensorweir::onnx_import
