// Loops over consecutive elements, from which the Map and reduction kernels are put together.
#pragma once

#include <cstdint>

#include "kernels/ir/primitive.h"

namespace tensorweir::cpu {

// out[i] = f(a[i], b[i], c[i]) for i below n. `out` may be one of the arguments.
using MapLoop = void (*)(const void* a, const void* b, const void* c, void* out, int64_t n);

// out[r] = the reduction of in[r * length] to in[(r + 1) * length - 1], for r below `rows`.
using RowLoop = void (*)(const void* in, int64_t rows, int64_t length, void* out);

// The fastest loop for this processor, or null if `fn` is not defined on `argument`, the type of
// its last argument.
MapLoop FindMapLoop(ir::Fn fn, DType argument, DType result);
RowLoop FindRowLoop(ir::Reduction reduction, DType dtype);

// Portable loops for every function and type, straight from the table.
MapLoop ScalarMapLoop(ir::Fn fn, DType argument, DType result);
RowLoop ScalarRowLoop(ir::Reduction reduction, DType dtype);

// The function that a reduction applies to each pair.
constexpr ir::Fn CombinerOf(ir::Reduction reduction) {
  switch (reduction) {
    case ir::Reduction::kSum:
      return ir::Fn::kAdd;
    case ir::Reduction::kProduct:
      return ir::Fn::kMul;
    case ir::Reduction::kMax:
      return ir::Fn::kMax;
    default:
      return ir::Fn::kMin;
  }
}

}  // namespace tensorweir::cpu
