// Complex arrays. No kernel computes with them, so each function here works on the two parts. The
// parts of what was just joined are known to the compiler, so a series of steps fuses as real ones
// do, and only its last result is ever stored as complex numbers.
//
// The functions of array.h call these when they are given complex arrays.
#pragma once

#include "core/ops/support/array.h"

namespace tensorweir {

struct Parts {
  Array real;
  Array imaginary;
};

inline bool IsComplex(const Array& x) { return kComplexTypes.contains(x.dtype); }

// Returns the parts of x. A real array's imaginary part is zero.
Parts PartsOf(const Array& x);
// Joins parts that are both float32 or both float64, broadcast together.
Array Complex(const Array& real, const Array& imaginary);
// Returns the complex conjugate, or a real array as it is.
Array Conjugate(const Array& x);
// Returns the distance from zero, which is real, and overflows only if the result must.
Array Magnitude(const Array& x);
// Returns the angle from the positive real axis, in [-pi, pi].
Array Angle(const Array& x);

// Applies a real linear function, such as a sum, to each part.
template <typename Linear>
Array OnEachPart(const Array& x, const Linear& function) {
  const Parts parts = PartsOf(x);
  const Array real = function(parts.real);
  return Complex(real, function(parts.imaginary));
}

// These are Apply, Cast, Reduce, Scan and MatMul for complex numbers, which have sums and products
// but no order. A function that is not defined for them fails the run.
Array ApplyToComplex(ir::Fn fn, const std::vector<Array>& args);
Array CastComplex(const Array& x, DType dtype);
Array ReduceComplex(ir::Reduction reduction, const Array& x, const Dims& axes);
Array ScanComplex(ir::Fn combine, const Array& x, int axis);
Array MultiplyComplexMatrices(const Array& a, const Array& b);

}  // namespace tensorweir
