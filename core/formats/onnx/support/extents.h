// Shorthands for rules that work with single sizes, each of which is an int64 scalar.
#pragma once

#include "core/formats/onnx/support/expressions.h"

namespace tensorweir::onnx_import {

// Returns an input that is one integer, such as a length.
inline Expr AsExtent(const Expr& x) { return Cast(AsScalar(x), DType::kInt64); }

// Returns [0, 1, ..., size - 1].
inline Expr CountTo(const Expr& size) { return Range(Int64(size, 0), size); }

// Returns size / divisor, rounded up.
inline Expr DivideUp(const Expr& size, const Expr& divisor) {
  return -Op("FloorDiv", {-size, divisor});
}

// Returns x, which the graph then knows to have this rank.
inline Expr OfRank(const Expr& x, int rank) { return Fitted(x, PartialShape::OfRank(rank)); }

inline Expr ReshapeTo(const Expr& x, const Exprs& sizes) { return Reshape(x, Op("Pack", sizes)); }

// Gives x the shape of `like`. This fails if a broadcast has made x the larger.
inline Expr ReshapeLike(const Expr& x, const Expr& like) {
  if (x.shape().is_known() && x.shape() == like.shape()) return x;
  return Fitted(Reshape(x, Shape64(like)), like.shape());
}

// Reshapes the last `axes` axes of x to `sizes`.
inline Expr ReshapeEnd(const Expr& x, int axes, const Exprs& sizes) {
  return Reshape(x, Concat({SliceAxis(Shape64(x), 0, 0, -axes), Op("Pack", sizes)}));
}

// Divides the last axis of x into `parts` runs of one length.
inline Expr SplitLast(const Expr& x, int64_t parts) {
  return ReshapeEnd(x, 1, {Int64(x, parts), Dim(x, -1) / Int64(x, parts)});
}

// Makes one axis of the last two.
inline Expr MergeLast(const Expr& x) { return ReshapeEnd(x, 2, {Dim(x, -2) * Dim(x, -1)}); }

// Adds `count` elements to the end of an axis of x, whose rank must be known.
inline Expr PadEnd(const Expr& x, int axis, const Expr& count, double value = 0) {
  const int rank = x.shape().rank();
  Dims place(2 * static_cast<size_t>(std::max(rank, 0)));
  if (axis >= -rank && axis < rank) place[2 * (axis < 0 ? axis + rank : axis) + 1] = 1;
  return Op("PadV2", {x, Reshape(Int64s(x, place), Dims{-1, 2}) * count, ScalarLike(x, value)});
}

}  // namespace tensorweir::onnx_import
