// Arithmetic on sizes, and lists of them, of which a model may leave some free.
#pragma once

#include <vector>

#include "core/formats/onnx/support/expressions.h"

namespace tensorweir::onnx_import {

// A Size is a number if the model settles it, and else an int64 scalar of the graph. Arithmetic on
// numbers adds no nodes, so results keep all of their shape that can be known. It saturates.
class Size {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): every number is a size.
  Size(int64_t number) : number_(number) {}
  explicit Size(const Expr& scalar) : scalar_(scalar) {}

  bool is_known() const { return scalar_.builder == nullptr; }
  // The size must be known.
  int64_t number() const { return number_; }
  bool Is(int64_t number) const { return is_known() && number_ == number; }
  // Returns a scalar, with the builder of `like`.
  Expr AsExpr(const Expr& like) const { return is_known() ? Int64(like, number_) : scalar_; }
  Expr AsTypeOf(const Expr& like) const { return Cast(AsExpr(like), like.dtype()); }

  friend Size operator+(const Size& a, const Size& b);
  friend Size operator-(const Size& a, const Size& b);
  friend Size operator*(const Size& a, const Size& b);
  // Rounds down. The divisor must be positive.
  friend Size operator/(const Size& a, int64_t divisor);
  Size AtLeast(int64_t least) const;

 private:
  static Size Combine(std::string_view op, const Size& a, const Size& b);

  int64_t number_ = 0;
  Expr scalar_;
};
using Sizes = std::vector<Size>;

// These take an x whose rank is known, and which has the axes. If the builder has failed, the sizes
// are of no use, but are safe to compute with.
Size DimOf(const Expr& x, int axis);
Sizes DimsOf(const Expr& x, int first, int count);
// Returns the elements of a vector that has `count` of them.
Sizes ElementsOf(const Expr& vector, int count);
Sizes Chain(Sizes first, const Sizes& second, const Sizes& third = {});
Size Product(const Sizes& sizes);
// Returns a vector, with the builder of `like`.
Expr Pack(const Expr& like, const Sizes& sizes);

// Acts like Fitted, for those of the sizes that are known.
Expr Shaped(const Expr& x, const Sizes& sizes);
// Reshapes x, and keeps the known sizes in the result's shape.
Expr Reshaped(const Expr& x, const Sizes& sizes);
// Returns [0, 1, ..., count - 1] in the type of `like`, followed by `trailing` axes of size 1.
Expr Places(const Expr& like, const Size& count, int trailing);

}  // namespace tensorweir::onnx_import
