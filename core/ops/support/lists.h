// What the ops on TensorLists share.
#pragma once

#include "core/ops/support/containers.h"
#include "core/ops/support/op.h"

namespace tensorweir {

// Reads an `element_shape`: a vector in which -1 is unknown, or a scalar -1 for an unknown rank.
absl::StatusOr<PartialShape> ElementShape(const Tensor& listed);
// Reads an `element_shape` for a shape rule. An input that is not known, or is invalid, says
// nothing.
PartialShape ElementShapeHint(const ShapeContext& c, int input);

// Makes the first output an empty list of the node's `element_dtype`, shaped as an input says.
absl::StatusOr<TensorList*> NewList(HostCall& call, int shape_input);
// Returns the list in an input, whose elements must have the node's `element_dtype` if it has one.
absl::StatusOr<const TensorList*> ListInput(const HostCall& call, int input = 0);
// Moves the list in the first input to the first output, where it can be changed.
absl::StatusOr<TensorList*> UpdateList(HostCall& call);

absl::Status Resize(TensorList& list, int64_t size);
// Checks the item against the list, and stores it. `index` must be in range.
absl::Status SetItem(TensorList& list, int64_t index, Value item);
absl::Status Append(TensorList& list, Value item);
absl::Status CheckListIndex(const TensorList& list, int64_t index);
// Returns the one shape that fits `hint`, the list's element shape and those of `items` that are
// set.
absl::StatusOr<Dims> CommonShape(const TensorList& list, const PartialShape& hint,
                                 std::span<const Value> items);

// These serve gradient rules. The gradient of a list is a list of the same length, in which an
// element that is not set is zeros.
inline Expr LengthOf(const Expr& list) { return Op("TensorListLength", {list}); }
inline Expr Resized(const Expr& list, const Expr& like) {
  return Op("TensorListResize", {list, LengthOf(like)});
}
inline NamedAttrs ElementType(const Backprop& g) {
  return {{"element_dtype", g.attr<DType>("element_dtype")}};
}

// Declares the op, with `element_dtype` and `shape_type` where its signature has them. The caller
// declares a shape rule if an output is not a list. The function must suit Lowering::Rearrange,
// unless `on_host`.
OpDef& ListOp(OpRegistry& ops, const std::string& signature, HostFunction function,
              bool on_host = false);

}  // namespace tensorweir
