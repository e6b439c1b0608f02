// Sequences and optionals, and what is known of values where paths of control meet. A sequence is a
// list in the graph, and an optional has one component.
#pragma once

#include "core/formats/onnx/support/extents.h"  // IWYU pragma: export
#include "core/formats/onnx/support/loop_history.h"

namespace tensorweir::onnx_import {

InferredType InferredTypeOf(const OnnxNode& n, const Expr& value);
// Returns what holds for values of both types, or INVALID_ARGUMENT if more than shapes differ.
absl::StatusOr<InferredType> CommonType(const InferredType& a, const InferredType& b);
// Returns the value, after noting its type if it is a sequence or an optional.
Expr Described(OnnxNode& n, const Expr& value, const ValueType& type);

// These return INVALID_ARGUMENT if the value is of another kind.
absl::StatusOr<ValueType> TensorTypeOf(OnnxNode& n, const Expr& value);
absl::StatusOr<ValueType> SequenceTypeOf(OnnxNode& n, const Expr& value);

// Returns a shape as the ops on lists take it.
Expr ShapeHint(const Expr& like, const PartialShape& shape);
Expr EmptySequence(OnnxNode& n, DType dtype);
// Returns a sequence of the slices of x along its first axis.
Expr RowsOf(OnnxNode& n, const Expr& x);
// Returns the length as an int64 scalar.
Expr SequenceLength(const Expr& sequence);
// Returns an int64 position as the ops on lists take it.
Expr ListIndex(const Expr& position);
// The position must not be negative.
Expr ItemAt(OnnxNode& n, const Expr& sequence, const Expr& position);

// These put a value in an optional or take it out, unless it already has that form.
Expr AsOptional(OnnxNode& n, const Expr& value);
Expr WithoutOptional(OnnxNode& n, const Expr& value);

// Returns the tensor x. A run that needs it fails with the message unless the condition holds.
Expr Checked(const Expr& x, const Expr& condition, const std::string& message);
// These move one axis, and keep the order of the others.
Expr MoveToFront(const Expr& x, int64_t axis);
Expr MoveFromFront(const Expr& x, int64_t axis);

}  // namespace tensorweir::onnx_import
