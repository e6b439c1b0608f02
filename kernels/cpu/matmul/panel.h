// The microkernels of the float32 GEMM. They work on a panel: at most ir::MatMul::kPanel columns of
// the second operand. Offsets come from tables, so that operands may have any strides.
#pragma once

#include <cstdint>

#include "kernels/cpu/support/bias_rows.h"
#include "kernels/ir/primitive.h"

namespace tensorweir::cpu {

// Sets out[r][c] = clamp(bias(partial[r][c] + sum over k of a[r][k] * b[k][c]) + addend[r][c]).
struct PanelGemm {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  // a[r][k] is a[row_offsets[r] + depth_offsets[k]].
  const float* a;
  const int64_t* row_offsets;
  const int64_t* depth_offsets;
  // Each row can be read up to PanelWidth(columns).
  const float* b;
  int64_t b_stride;
  float* out;
  int64_t out_stride;    // It is the stride of `partial` and `addend` too.
  const float* partial;  // It may be null, or `out`.
  BiasRows bias;
  const float* addend;        // It may be null, or `out`.
  const ir::Epilogue* clamp;  // Only its range is used. It may be null.
  // This dense panel comes next, and is prefetched meanwhile. It may be null.
  const float* upcoming;
};

// Copies b[k][c] = from[depth_offsets[k] + c * column_stride] to dense rows of PanelWidth(columns).
struct PanelPacking {
  int64_t depth;
  int64_t columns;
  const float* from;
  const int64_t* depth_offsets;
  int64_t column_stride;
  float* to;
};

struct PanelLoops {
  void (*multiply)(const PanelGemm&);
  void (*pack)(const PanelPacking&);
};
PanelLoops FindPanelLoops();

}  // namespace tensorweir::cpu
