// Loops over consecutive elements, from which the Map and reduction kernels are put together.
#pragma once

#include <cstdint>

#include "kernels/ir/primitive.h"

namespace tensorweir::cpu {

// Sets out[i] = f(a[i], b[i], c[i]) for i below n. `out` may be one of the arguments.
using MapLoop = void (*)(const void* a, const void* b, const void* c, void* out, int64_t n);

// Sets out[r] to the reduction of in[r * length] to in[(r + 1) * length - 1], for r below `rows`.
using RowLoop = void (*)(const void* in, int64_t rows, int64_t length, void* out);

// Sets out[c] to the reduction of in[c], in[stride + c] and so on over `rows` rows, for c below
// `columns`.
using ColumnLoop = void (*)(const void* in, int64_t rows, int64_t stride, int64_t columns,
                            void* out);

// A block describes the copy of a matrix. Strides are in elements.
struct Block {
  int64_t rows;
  int64_t columns;
  int64_t from_row_stride;
  int64_t from_column_stride;
  int64_t to_row_stride;
  int64_t to_column_stride;
};
// A matrix whose columns lie this far apart is copied much faster several rows at a time.
inline constexpr int64_t kMinTransposedStride = 64;
using BlockLoop = void (*)(const void* from, void* to, const Block& block);

// These return the fastest loop for this processor, or null if none is defined on the type.
// `argument` is the type of the last argument of `fn`.
MapLoop FindMapLoop(ir::Fn fn, DType argument, DType result);
RowLoop FindRowLoop(ir::Reduction reduction, DType dtype);
ColumnLoop FindColumnLoop(ir::Reduction reduction, DType dtype);
BlockLoop FindBlockLoop(DType dtype);

// These return portable loops for every function and type, straight from the elementwise table.
MapLoop ScalarMapLoop(ir::Fn fn, DType argument, DType result);
RowLoop ScalarRowLoop(ir::Reduction reduction, DType dtype);
ColumnLoop ScalarColumnLoop(ir::Reduction reduction, DType dtype);

// Returns visit.operator()<fn>(), for the function that a reduction applies to each pair.
template <typename Visitor>
constexpr auto VisitCombiner(ir::Reduction reduction, const Visitor& visit) {
  switch (reduction) {
    case ir::Reduction::kSum:
      return visit.template operator()<ir::Fn::kAdd>();
    case ir::Reduction::kProduct:
      return visit.template operator()<ir::Fn::kMul>();
    case ir::Reduction::kMax:
      return visit.template operator()<ir::Fn::kMax>();
    default:
      return visit.template operator()<ir::Fn::kMin>();
  }
}

}  // namespace tensorweir::cpu
