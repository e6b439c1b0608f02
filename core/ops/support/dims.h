// Pieces of shapes and lists of axes.
#pragma once

#include <numeric>

#include "core/tensor/shape.h"

namespace tensorweir {

// These return the sizes before `end`, or from `begin` on. A negative position counts from the end.
inline Dims Head(const Dims& dims, int64_t end) {
  return {dims.begin(), (end < 0 ? dims.end() : dims.begin()) + end};
}
inline Dims Tail(const Dims& dims, int64_t begin) {
  return {(begin < 0 ? dims.end() : dims.begin()) + begin, dims.end()};
}

inline Dims Join(Dims first, const Dims& second, const Dims& third = {}) {
  first.insert(first.end(), second.begin(), second.end());
  first.insert(first.end(), third.begin(), third.end());
  return first;
}

inline Dims WithSize(Dims dims, int axis, int64_t size) {
  dims[axis] = size;
  return dims;
}

// Returns [begin, begin + 1, ..., end - 1].
inline Dims AxisRange(int64_t begin, int64_t end) {
  Dims axes(end - begin);
  std::iota(axes.begin(), axes.end(), begin);
  return axes;
}

// These add or multiply sizes that may be kUnknown. What overflows becomes a size that no tensor
// can have.
inline int64_t AddSizes(int64_t a, int64_t b) {
  if (a == kUnknown || b == kUnknown) return kUnknown;
  return __builtin_add_overflow(a, b, &a) ? INT64_MAX : a;
}
inline int64_t MultiplySizes(int64_t a, int64_t b) {
  if (a == kUnknown || b == kUnknown) return kUnknown;
  return __builtin_mul_overflow(a, b, &a) ? INT64_MAX : a;
}

}  // namespace tensorweir
