// Arrays are the values that a lowering works with. Their shapes are fully known. Reshaping,
// transposing, slicing and broadcasting only change a layout; the rest emit primitives.
//
// Nothing here checks its arguments, since the op's shape rule already has.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "core/tensor/tensor.h"
#include "kernels/ir/primitive.h"

namespace tensorweir {

class Emitter;

struct Array {
  Emitter* emitter = nullptr;
  int buffer = -1;
  DType dtype = DType::kInvalid;
  Layout layout;

  const Dims& shape() const { return layout.shape; }
  int rank() const { return layout.rank(); }
  // A negative axis counts from the end.
  int64_t dim(int axis) const { return layout.shape[axis < 0 ? axis + rank() : axis]; }
  int64_t size() const { return layout.size(); }
  // Returns a view of other elements of the same buffer.
  Array WithLayout(Layout other) const { return {emitter, buffer, dtype, std::move(other)}; }
};

// Receives primitives. It keeps a failure to itself, and reports it when the lowering returns.
class Emitter {
 public:
  virtual ~Emitter() = default;
  virtual Array Constant(Tensor value) = 0;
  virtual std::vector<Array> Emit(ir::Primitive primitive, std::vector<Array> inputs,
                                  std::vector<TensorType> outputs) = 0;
};

Array Full(Emitter& emitter, DType dtype, const Dims& shape, double value);
inline Array ScalarLike(const Array& x, double value) {
  return Full(*x.emitter, x.dtype, {}, value);
}
// Returns [0, 1, ..., size - 1].
Array Iota(Emitter& emitter, DType dtype, int64_t size);

inline Array BroadcastTo(const Array& x, const Dims& shape) {
  return x.WithLayout(x.layout.Broadcast(shape));
}
inline Array Transpose(const Array& x, const Dims& order) {
  return x.WithLayout(x.layout.Permute(order));
}
// Swaps the last two dimensions.
Array TransposeMatrices(const Array& x);
// Reshapes x, and copies only if strides cannot express the new shape.
Array Reshape(const Array& x, const Dims& shape);
// Returns a dense array, which is x itself if it is one.
Array Packed(const Array& x);
// Copies the elements to a new buffer.
Array Duplicate(const Array& x);

// Applies an elementwise function to the arguments, broadcast together. 16-bit floats are computed
// in float32 and rounded.
Array Apply(ir::Fn fn, std::vector<Array> args);
Array Cast(const Array& x, DType dtype);
// Returns x in float32 if it is a 16-bit float, for a series of steps that should round only once.
Array Widen(const Array& x);

inline Array operator-(const Array& x) { return Apply(ir::Fn::kNeg, {x}); }
inline Array operator+(const Array& x, const Array& y) { return Apply(ir::Fn::kAdd, {x, y}); }
inline Array operator-(const Array& x, const Array& y) { return Apply(ir::Fn::kSub, {x, y}); }
inline Array operator*(const Array& x, const Array& y) { return Apply(ir::Fn::kMul, {x, y}); }
// Integers round toward zero, and the run fails if one of y is zero.
Array operator/(const Array& x, const Array& y);
inline Array operator+(double x, const Array& y) { return ScalarLike(y, x) + y; }
inline Array operator-(double x, const Array& y) { return ScalarLike(y, x) - y; }
inline Array operator*(double x, const Array& y) { return ScalarLike(y, x) * y; }
inline Array operator/(double x, const Array& y) { return ScalarLike(y, x) / y; }
inline Array operator+(const Array& x, double y) { return x + ScalarLike(x, y); }
inline Array operator-(const Array& x, double y) { return x - ScalarLike(x, y); }
inline Array operator*(const Array& x, double y) { return x * ScalarLike(x, y); }
inline Array operator/(const Array& x, double y) { return x / ScalarLike(x, y); }
inline Array Square(const Array& x) { return x * x; }
inline Array Sqrt(const Array& x) { return Apply(ir::Fn::kSqrt, {x}); }
inline Array Exp(const Array& x) { return Apply(ir::Fn::kExp, {x}); }
inline Array Log(const Array& x) { return Apply(ir::Fn::kLog, {x}); }
inline Array Abs(const Array& x) { return Apply(ir::Fn::kAbs, {x}); }
inline Array Floor(const Array& x) { return Apply(ir::Fn::kFloor, {x}); }
inline Array Pow(const Array& x, const Array& y) { return Apply(ir::Fn::kPow, {x, y}); }
inline Array Max(const Array& x, const Array& y) { return Apply(ir::Fn::kMax, {x, y}); }
inline Array Min(const Array& x, const Array& y) { return Apply(ir::Fn::kMin, {x, y}); }
inline Array Max(const Array& x, double y) { return Max(x, ScalarLike(x, y)); }
inline Array Min(const Array& x, double y) { return Min(x, ScalarLike(x, y)); }

// These return arrays of bool.
inline Array operator==(const Array& x, const Array& y) { return Apply(ir::Fn::kEqual, {x, y}); }
inline Array operator!=(const Array& x, const Array& y) { return Apply(ir::Fn::kNotEqual, {x, y}); }
inline Array operator<(const Array& x, const Array& y) { return Apply(ir::Fn::kLess, {x, y}); }
inline Array operator<=(const Array& x, const Array& y) {
  return Apply(ir::Fn::kLessEqual, {x, y});
}
inline Array operator>(const Array& x, const Array& y) { return y < x; }
inline Array operator>=(const Array& x, const Array& y) { return y <= x; }
inline Array operator<(const Array& x, double y) { return x < ScalarLike(x, y); }
inline Array operator<=(const Array& x, double y) { return x <= ScalarLike(x, y); }
inline Array operator>(const Array& x, double y) { return x > ScalarLike(x, y); }
inline Array operator>=(const Array& x, double y) { return x >= ScalarLike(x, y); }
inline Array operator&(const Array& x, const Array& y) { return Apply(ir::Fn::kAnd, {x, y}); }
inline Array operator|(const Array& x, const Array& y) { return Apply(ir::Fn::kOr, {x, y}); }
inline Array IsZero(const Array& x) { return x == ScalarLike(x, 0); }
inline Array IsFinite(const Array& x) { return Abs(x) < std::numeric_limits<double>::infinity(); }

// Picks `yes` where the condition holds, and `no` elsewhere. It takes strings too.
Array Select(const Array& condition, const Array& yes, const Array& no);
inline Array Select(const Array& condition, const Array& yes, double no) {
  return Select(condition, yes, ScalarLike(yes, no));
}
inline Array Select(const Array& condition, double yes, const Array& no) {
  return Select(condition, ScalarLike(no, yes), no);
}

// Returns the scalar that a reduction starts from, its identity element. With `finite`, that of a
// maximum is the lowest number.
Array Neutral(Emitter& emitter, ir::Reduction reduction, DType dtype, bool finite = false);
// Reduces along `axes`, which are not negative, and may repeat. They stay in the result, with size
// 1.
Array Reduce(ir::Reduction reduction, const Array& x, const Dims& axes);
inline Array Sum(const Array& x, const Dims& axes) { return Reduce(ir::Reduction::kSum, x, axes); }

// Multiplies the matrices in the last two dimensions, and broadcasts the others.
Array MatMul(const Array& a, const Array& b);

// A result of up to this many elements is too small to share out among threads. A sum of such
// products is faster than one deep product, since the products can be shared out.
inline constexpr int64_t kMaxSmallProduct = 4096;

// Emits a matmul of float32 operands whose rows and depth each span several axes: see ir::MatMul.
Array Contract(const Array& a, const Array& b, int row_axes, int depth_axes);

// Makes the run fail unless every element is in [0, limit). `noun` says what an element is.
void CheckIndices(const Array& indices, int64_t limit, std::string noun);
// Makes the run fail unless every element passes `check`.
void Check(ir::Check check, const Array& values);
// Makes the run fail with `message` unless every element is true.
inline void Ensure(const Array& condition, std::string message) {
  Check({.test = ir::Check::Test::kHolds, .noun = std::move(message)}, condition);
}

}  // namespace tensorweir
