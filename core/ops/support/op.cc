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

absl::Status ShapeFromFirstInput(ShapeContext& c) {
  ASSIGN_OR_RETURN(const PartialShape shape, ShapeFromInput(c, 0));
  return c.SetShape(shape);
}

absl::Status ScalarOutputs(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.output(i).shape = Dims{};
  return absl::OkStatus();
}

absl::Status HintedShapes(ShapeContext& c) {
  const auto& hints = c.attr<std::vector<PartialShape>>("output_shapes");
  for (int i = 0; i < c.num_outputs() && std::ssize(hints) == c.num_outputs(); ++i) {
    if (kTensorTypes.contains(c.output(i).dtype)) c.output(i).shape = hints[i];
  }
  return absl::OkStatus();
}

absl::Status ReducedShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtMost(1, 1));
  const bool keep = c.attr<bool>("keep_dims");
  const int rank = c.shape(0).rank();
  if (rank == kUnknown || c.constant(1) == nullptr) {
    return c.SetShape(keep ? PartialShape::OfRank(rank) : PartialShape());
  }
  ASSIGN_OR_RETURN(const Dims axes, NormalizeAxes(c.constant(1)->ToInts(), rank));
  Dims shape;
  for (int axis = 0; axis < rank; ++axis) {
    const bool reduced = std::ranges::count(axes, axis) > 0;
    if (!reduced || keep) shape.push_back(reduced ? 1 : c.shape(0).dim(axis));
  }
  return c.SetShape(shape);
}

absl::Status VariableOutput(ShapeContext& c) {
  return c.num_outputs() == 0 ? absl::OkStatus() : c.SetShape(ValueShape(c, 0));
}

absl::StatusOr<PartialShape> ShapeFromInput(const ShapeContext& c, int input) {
  RETURN_IF_ERROR(c.RequireRankAtMost(input, 1));
  if (c.constant(input) == nullptr) return PartialShape::OfRank(c.shape(input).size());
  const Dims dims = c.constant(input)->ToInts();
  RETURN_IF_ERROR(CheckShape(DType::kBool, dims));
  return PartialShape(dims);
}

PartialShape VariableShape(const ShapeContext& c, int input) {
  const TensorInfo& info = c.input(input);
  if (info.held != nullptr) return info.held->shape;
  return info.dtype == DType::kResource ? PartialShape() : info.shape;
}

PartialShape ValueShape(const ShapeContext& c, int input) {
  return IsVariable(c.node().input_arg(input)) ? VariableShape(c, input) : c.shape(input);
}

absl::StatusOr<Dims> NormalizeAxes(Dims axes, int rank) {
  std::vector<bool> seen(rank);
  for (int64_t& axis : axes) {
    ASSIGN_OR_RETURN(axis, NormalizeAxis(axis, rank));
    REQUIRE(!seen[axis], "axis ", axis, " is listed twice");
    seen[axis] = true;
  }
  return axes;
}

absl::StatusOr<std::optional<int64_t>> IntegerInput(const ShapeContext& c, int input) {
  const PartialShape& shape = c.shape(input);
  if (shape.rank() > 1 || !DimsAgree(shape.size(), 1)) return c.BadShape(input, "be a scalar");
  return c.constant(input) == nullptr ? std::nullopt
                                      : std::optional(c.constant(input)->ToInts()[0]);
}

absl::StatusOr<int64_t> CountInput(const ShapeContext& c, int input) {
  RETURN_IF_ERROR(c.RequireRank(input, 0));
  ASSIGN_OR_RETURN(const std::optional<int64_t> count, IntegerInput(c, input));
  REQUIRE(count.value_or(0) >= 0, "input '", c.node().input_arg(input).name,
          "' must not be negative, but is ", *count);
  return count.value_or(kUnknown);
}

absl::Status UnsortedSegmentShape(ShapeContext& c) {
  ASSIGN_OR_RETURN(const int64_t count, CountInput(c, 2));
  const PartialShape& data = c.shape(0);
  const PartialShape& ids = c.shape(1);
  if (!data.has_rank() || !ids.has_rank()) return absl::OkStatus();
  if (ids.rank() > data.rank() || !ids.IsCompatible(Head(data.dims(), ids.rank())))
    return c.BadShape(1, absl::StrCat("be the start of ", data));
  return c.SetShape(Join({count}, Tail(data.dims(), ids.rank())));
}

absl::Status SetIntegers(HostCall& call, Dims shape, std::span<const int64_t> values, int output) {
  ASSIGN_OR_RETURN(Tensor result, call.Allocate(std::move(shape), output));
  if (result.dtype() == DType::kInt64) {
    std::ranges::copy(values, result.mutable_elements<int64_t>().begin());
    return absl::OkStatus();
  }
  for (int32_t* next = result.mutable_elements<int32_t>().data(); const int64_t value : values) {
    REQUIRE(std::in_range<int32_t>(value), value, " does not fit in int32");
    *next++ = static_cast<int32_t>(value);
  }
  return absl::OkStatus();
}

absl::StatusOr<PartialShape> MergeUnlessScalar(const ShapeContext& c) {
  PartialShape shape = Dims{};
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (c.shape(i).rank() == 0) continue;
    ASSIGN_OR_RETURN(shape, shape.rank() == 0 ? c.shape(i) : MergeShapes(shape, c.shape(i)));
  }
  return shape;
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

OpDef::LowerRule Formula(Array (*f)(const Array& x)) {
  return [f](Lowering& l) { return SetResult(l, f(Widen(l.input(0)))); };
}

OpDef::LowerRule Formula(Array (*f)(const Array& x, const Array& y)) {
  return [f](Lowering& l) { return SetResult(l, f(Widen(l.input(0)), Widen(l.input(1)))); };
}

std::vector<Array> Inputs(const Lowering& l, int begin, int end) {
  std::vector<Array> inputs;
  for (int i = begin; i < end; ++i) inputs.push_back(l.input(i));
  return inputs;
}

absl::Status SetResult(Lowering& l, const Array& value, int output) {
  return l.Set(Reshape(Cast(value, l.inferred(output).dtype), l.output_shape(output)), output);
}

absl::Status EmitInferredValues(Lowering& l) {
  for (int i = 0; i < l.num_outputs(); ++i) {
    RETURN_IF_ERROR(l.Set(l.emitter().Constant(l.inferred(i).constant), i));
  }
  return absl::OkStatus();
}

absl::Status ReshapeInput(Lowering& l) { return l.Set(Reshape(l.input(0), l.output_shape())); }

DType TypeOfVariable(std::span<const TensorInfo* const> inputs, const NamedAttrs&) {
  return inputs.empty() || inputs[0]->held == nullptr ? DType::kInvalid : inputs[0]->held->dtype;
}

}  // namespace tensorweir
