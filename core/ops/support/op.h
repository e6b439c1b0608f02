// All that a file of ops includes, and the rules that many ops share.
#pragma once

#include "core/graph/op_registry.h"     // IWYU pragma: export
#include "core/graph/shape_context.h"   // IWYU pragma: export
#include "core/ops/support/backprop.h"  // IWYU pragma: export
#include "core/ops/support/lowering.h"  // IWYU pragma: export

namespace tensorweir {

// Shape rules.
absl::Status SameAsInput(ShapeContext& c);
absl::Status ScalarShape(ShapeContext& c);
absl::Status NoOutputs(ShapeContext& c);
absl::Status AllInputsAlike(ShapeContext& c);
absl::Status BroadcastInputs(ShapeContext& c);

// The shape that an input declared `const` spells, as far as it is known.
absl::StatusOr<PartialShape> ShapeFromInput(const ShapeContext& c, int input);
// The shape of the variable that an input is a handle to, as far as it is known.
PartialShape VariableShape(const ShapeContext& c, int input);
// `axis` in [0, rank), given one in [-rank, rank).
absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank);
// Gives an output a known value: `values` as the output's integer type, if they fit it.
absl::Status SetInts(ShapeContext& c, const Dims& shape, const Dims& values, int output = 0);

// Lowerings.
// For an op whose shape rule works out the values too.
absl::Status EmitInferredValues(Lowering& l);
// The first input, reshaped to what the shape rule said.
absl::Status ReshapeInput(Lowering& l);

// The name, within its container, of the variable that a VarHandleOp stands for.
const std::string& VariableName(const Node& handle);

// The TypeRule of an attribute that is the type of the variable in the first input.
DType TypeOfVariable(std::span<const TensorInfo* const> inputs, const NamedAttrs& attrs);

}  // namespace tensorweir
