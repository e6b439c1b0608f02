#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

absl::Status FoldShapes(ShapeContext& c, decltype(MergeShapes) combine) {
  PartialShape shape = c.shape(0);
  for (int i = 1; i < c.num_inputs(); ++i) {
    ASSIGN_OR_RETURN(shape, combine(shape, c.shape(i)));
  }
  return c.SetShape(shape);
}

}  // namespace

absl::Status SameAsInput(ShapeContext& c) { return c.SetShape(c.shape(0)); }
absl::Status ScalarShape(ShapeContext& c) { return c.SetShape(Dims{}); }
absl::Status NoOutputs(ShapeContext&) { return absl::OkStatus(); }
absl::Status AllInputsAlike(ShapeContext& c) { return FoldShapes(c, MergeShapes); }
absl::Status BroadcastInputs(ShapeContext& c) { return FoldShapes(c, BroadcastShapes); }

absl::StatusOr<PartialShape> ShapeFromInput(const ShapeContext& c, int input) {
  RETURN_IF_ERROR(c.RequireRankAtMost(input, 1));
  if (c.constant(input) == nullptr) return PartialShape::OfRank(c.shape(input).size());
  const Dims dims = c.constant(input)->ToInts();
  RETURN_IF_ERROR(CheckShape(DType::kBool, dims));
  return PartialShape(dims);
}

PartialShape VariableShape(const ShapeContext& c, int input) {
  return c.input(input).held == nullptr ? PartialShape() : c.input(input).held->shape;
}

absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    return InvalidArgument("axis ", axis, " is outside [", -rank, ", ", rank, ")");
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

absl::Status SetInts(ShapeContext& c, const Dims& shape, const Dims& values, int output) {
  const Tensor tensor = Tensor::Vector(c.output(output).dtype, values);
  if (tensor.ToInts() != values) {
    return InvalidArgument(ShapeString(values), " does not fit in ", tensor.dtype());
  }
  c.output(output).constant = tensor.Reshaped(shape);
  return c.SetShape(shape, output);
}

absl::Status EmitInferredValues(Lowering& l) {
  for (int i = 0; i < l.num_outputs(); ++i) {
    RETURN_IF_ERROR(l.Set(l.emitter().Constant(l.inferred(i).constant), i));
  }
  return absl::OkStatus();
}

absl::Status ReshapeInput(Lowering& l) { return l.Set(Reshape(l.input(0), l.output_shape())); }

const std::string& VariableName(const Node& handle) {
  const auto& shared = handle.attr<std::string>("shared_name");
  return shared.empty() ? handle.name : shared;
}

DType TypeOfVariable(std::span<const TensorInfo* const> inputs, const NamedAttrs&) {
  return inputs.empty() || inputs[0]->held == nullptr ? DType::kInvalid : inputs[0]->held->dtype;
}

}  // namespace tensorweir
