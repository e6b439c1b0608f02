// A scope in which the CPU flushes denormal floats to zero (FTZ and DAZ).
#pragma once

#include <xmmintrin.h>

namespace tensorweir::ir {

// While one lives, this thread treats denormal floats as zero. Primitives are defined that way, as
// TensorFlow's kernels are: a denormal can make arithmetic a hundred times slower.
class FlushDenormals {
 public:
  FlushDenormals() : saved_(_mm_getcsr()) { _mm_setcsr(saved_ | kFlushInputsAndResults); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  static constexpr unsigned kFlushInputsAndResults = 0x8040;
  unsigned saved_;
};

}  // namespace tensorweir::ir
