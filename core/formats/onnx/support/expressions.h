// The shorthands that rules are written in, beside those of core/ops/support/backprop.h. Sizes and
// axes are int64, as in ONNX, and a negative axis counts from the end.
//
// A value's rank may be unknown while a model is imported. Only RankOf needs it; the others build
// fewer nodes, and keep more of the shape, where it is known.
#pragma once

#include <optional>

#include "core/formats/onnx/support/onnx_node.h"
#include "core/ops/support/dims.h"  // IWYU pragma: export
#include "core/ops/support/op.h"    // IWYU pragma: export

namespace tensorweir::onnx_import {

// These make constants with the builder of `like`.
Expr Int64(const Expr& like, int64_t value);
Expr Int64s(const Expr& like, const Dims& values);
Expr Bool(const Expr& like, bool value);

// Returns the value of a constant, or a null tensor.
Tensor KnownValue(const Expr& x);
// Returns the elements of a small constant of integers.
std::optional<Dims> KnownInts(const Expr& x);
// Returns UNIMPLEMENTED if the rank is unknown, and INVALID_ARGUMENT if it is below `least`.
absl::StatusOr<int> RankOf(const Expr& x, int least = 0);

Expr Shape64(const Expr& x);
Expr Rank64(const Expr& x);
// Returns the size of an axis, or kUnknown unless x is known to have that axis and that size.
int64_t KnownDim(const Expr& x, int64_t axis);
// Returns the size of one axis as a scalar, which is a constant if the size is known.
Expr Dim(const Expr& x, int64_t axis);
// Returns the axes of x from `first` on.
Expr AxesFrom(const Expr& x, int64_t first);
// Returns the one element of x as a scalar.
Expr AsScalar(const Expr& x);
// Adds `size` to the indices that are negative.
Expr WrapNegative(const Expr& indices, const Expr& size);
// Returns `base`, a vector with an element for each axis of a tensor, with `values` at `axes`.
Expr WithAxes(const Expr& base, const Expr& axes, const Expr& values);

// Returns x, which must fit `shape`, and is then known to.
Expr Fitted(const Expr& x, const PartialShape& shape);
Expr Reshape(const Expr& x, const Dims& shape);
using tensorweir::Reshape;
// `axes` are those of the result.
Expr Unsqueeze(const Expr& x, Dims axes);
Expr Squeeze(const Expr& x, const Dims& axes);
Expr Transpose(const Expr& x, const Dims& order);
Expr SwapAxes(const Expr& x, int64_t a, int64_t b);
Expr Concat(Exprs parts, int64_t axis = 0);
// Returns x[begin:end:step] along one axis, as Python reads that.
Expr SliceAxis(const Expr& x, int64_t axis, int64_t begin, int64_t end = INT64_MAX,
               int64_t step = 1);
// The indices must not be negative.
Expr Gather(const Expr& x, const Expr& indices, int64_t axis = 0);
// Reshapes a vector so that it broadcasts along axis 1 of `image`.
Expr PerChannel(const Expr& vector, const Expr& image);

// Returns x in float32 if it is a 16-bit float, for a series of steps that should round only once.
Expr Widen(const Expr& x);
// Returns x in a type that has fractions: float64 for integers, and else as Widen does.
Expr AsReal(const Expr& x);
inline Expr Max(const Expr& x, const Expr& y) { return Op("Maximum", {x, y}); }
inline Expr Min(const Expr& x, const Expr& y) { return Op("Minimum", {x, y}); }
inline Expr Clamp(const Expr& x, double low, double high) {
  return Min(Max(x, ScalarLike(x, low)), ScalarLike(x, high));
}
inline Expr Less(const Expr& x, const Expr& y) { return Op("Less", {x, y}); }
inline Expr IsNegative(const Expr& x) { return Less(x, ScalarLike(x, 0)); }
// `op` is "Sum", "Mean", "Max" or the like.
inline Expr Reduce(std::string_view op, const Expr& x, const Expr& axes, bool keep_dims = true) {
  return Op(op, {x, axes}, {{"keep_dims", keep_dims}});
}
// Multiplies the matrices in the last two dimensions, and broadcasts the others.
Expr MatMul(const Expr& a, const Expr& b, bool transpose_a = false, bool transpose_b = false);
// Applies Softmax or LogSoftmax along any axis.
Expr AlongAxis(std::string_view op, const Expr& x, int64_t axis);

}  // namespace tensorweir::onnx_import
