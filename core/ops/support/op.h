// All that a file of ops includes, and the rules that many ops share.
#pragma once

#include "core/graph/op_registry.h"     // IWYU pragma: export
#include "core/graph/shape_context.h"   // IWYU pragma: export
#include "core/ops/support/backprop.h"  // IWYU pragma: export
#include "core/ops/support/batching.h"  // IWYU pragma: export
#include "core/ops/support/indexing.h"  // IWYU pragma: export
#include "core/ops/support/lowering.h"  // IWYU pragma: export

// Returns INVALID_ARGUMENT, with the other arguments as its message, unless `condition` holds.
#define REQUIRE(condition, ...) \
  if (!(condition)) return ::tensorweir::InvalidArgument(__VA_ARGS__)

namespace tensorweir {

// These are shape rules.
absl::Status SameAsInput(ShapeContext& c);
absl::Status ScalarShape(ShapeContext& c);
absl::Status NoOutputs(ShapeContext& c);
absl::Status AllInputsAlike(ShapeContext& c);
absl::Status BroadcastInputs(ShapeContext& c);
absl::Status ShapeFromFirstInput(ShapeContext& c);
// Makes every output a scalar, or an object.
absl::Status ScalarOutputs(ShapeContext& c);
// Gives the shape of the first input without the axes that the second lists, or with `keep_dims`
// with size 1 there.
absl::Status ReducedShape(ShapeContext& c);
// Trusts the attribute `output_shapes`. The executor checks it once the results exist.
absl::Status HintedShapes(ShapeContext& c);
// Checks data, their segments' ids and the number of segments, and gives a row for each segment.
absl::Status UnsortedSegmentShape(ShapeContext& c);
// Gives the output, if there is one, the shape of the first input or of its variable.
absl::Status VariableOutput(ShapeContext& c);

// Returns the shape that an input declared `const` spells, as far as it is known.
absl::StatusOr<PartialShape> ShapeFromInput(const ShapeContext& c, int input);
// Returns the shape of the variable that an input is a handle or a reference to, as far as it is
// known.
PartialShape VariableShape(const ShapeContext& c, int input);
// Returns `axis` in [0, rank), given one in [-rank, rank).
absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank);
// Normalizes a list of axes, in which no axis may appear twice.
absl::StatusOr<Dims> NormalizeAxes(Dims axes, int rank);
// Returns the value of a `const` input that must have one element, if it is known.
absl::StatusOr<std::optional<int64_t>> IntegerInput(const ShapeContext& c, int input);
// Returns the value of a `const` scalar that must not be negative, or kUnknown.
absl::StatusOr<int64_t> CountInput(const ShapeContext& c, int input);
// Returns the one shape that all inputs have, apart from those that are scalars.
absl::StatusOr<PartialShape> MergeUnlessScalar(const ShapeContext& c);
// Returns whether an input is a handle or a reference to a variable.
inline bool IsVariable(const ArgDef& arg) { return arg.is_ref || arg.type == DType::kResource; }
// Returns the shape of an input, or of its variable if it is one.
PartialShape ValueShape(const ShapeContext& c, int input);
// Gives an output a known value: `values` as the output's integer type, if they fit it.
absl::Status SetInts(ShapeContext& c, const Dims& shape, const Dims& values, int output = 0);

// Makes an output of its declared integer type, and fails if a value does not fit that.
absl::Status SetIntegers(HostCall& call, Dims shape, std::span<const int64_t> values, int output);
inline absl::Status SetIntegers(HostCall& call, std::span<const int64_t> values, int output) {
  return SetIntegers(call, {std::ssize(values)}, values, output);
}

// Returns the lowering of an op that is computed on the host.
inline OpDef::LowerRule OnHost(HostFunction function) {
  return [function = std::move(function)](Lowering& l) { return l.Compute(function); };
}
// Lowers an op whose output is a handle to `object`.
inline absl::Status SetObject(Lowering& l, std::shared_ptr<Object> object) {
  return l.Compute([object = std::move(object)](HostCall& call) {
    call.outputs[0].object = object;
    return absl::OkStatus();
  });
}
// Returns the lowering of an op whose function suits Lowering::Rearrange.
inline OpDef::LowerRule Rearranging(HostFunction function) {
  return [function = std::move(function)](Lowering& l) { return l.Rearrange(function); };
}
// These return a lowering that applies `f` to the inputs in order, in float32 if they are 16-bit
// floats.
OpDef::LowerRule Formula(Array (*f)(const Array& x));
OpDef::LowerRule Formula(Array (*f)(const Array& x, const Array& y));
// Returns the height and width of the first input, which is a batch of images.
inline Expr SizeOfImage(const Backprop& g) {
  return Tail(Head(ShapeOf(g.input()), g.Int(3)), g.Int(1));
}
// Returns the inputs [begin, end).
std::vector<Array> Inputs(const Lowering& l, int begin, int end);
// Sets an output to `value`, converted and reshaped to what the shape rule said.
absl::Status SetResult(Lowering& l, const Array& value, int output = 0);
// Lowers an op whose shape rule works out the values too.
absl::Status EmitInferredValues(Lowering& l);
// Lowers an op to its first input, reshaped to what the shape rule said.
absl::Status ReshapeInput(Lowering& l);

// Infers, as a TypeRule, the type of the variable in the first input.
DType TypeOfVariable(std::span<const TensorInfo* const> inputs, const NamedAttrs& attrs);

}  // namespace tensorweir
