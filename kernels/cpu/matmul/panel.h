// The inner loops of float32 products. They work on a panel: at most ir::MatMul::kPanel columns of
// the second operand. Offsets come from tables, so that operands may have any strides.
#pragma once

#include <cstdint>

#include "kernels/cpu/support/bias_rows.h"
#include "kernels/ir/primitive.h"

namespace tensorweir::cpu {

// out[r][c] = clamp(bias(partial[r][c] + the sum over k of a[r][k] * b[k][c]) + addend[r][c])
struct PanelProduct {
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
  int64_t out_stride;    // Of `partial` and `addend` too.
  const float* partial;  // May be null, or `out`.
  BiasRows bias;
  const float* addend;        // May be null, or `out`.
  const ir::Epilogue* clamp;  // Has the range. May be null.
  // The dense panel that comes next, to be fetched from memory meanwhile. May be null.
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
  void (*multiply)(const PanelProduct&);
  void (*pack)(const PanelPacking&);
};
PanelLoops FindPanelLoops();

}  // namespace tensorweir::cpu
