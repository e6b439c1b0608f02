// Copies between strided layouts.
#pragma once

#include <cstdint>

#include "kernels/cpu/elementwise/loops.h"
#include "kernels/ir/layout.h"

namespace tensorweir::cpu {

// Moves elements from one layout to another of the same shape.
class StridedCopy {
 public:
  StridedCopy(DType dtype, const Layout& from, const Layout& to);

  // Moves the elements whose row-major positions are in [begin, end). `to_shift` is subtracted
  // from each destination, which lets a piece of a large tensor land in a small tile.
  void Run(const void* from, void* to, int64_t begin, int64_t end, int64_t to_shift = 0) const;

 private:
  Layout from_;  // Both have at least two dimensions.
  Layout to_;
  int element_size_;
  BlockLoop loop_;
};

}  // namespace tensorweir::cpu
