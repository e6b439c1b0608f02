// The microkernels of the float32 GEMM. They work on a panel: at most kPanel columns of the
// second operand. Offsets come from tables, so that operands may have any strides.
#pragma once

#include <cstdint>

#include "kernels/cpu/support/bias_rows.h"
#include "kernels/ir/primitive.h"

namespace tensorweir::cpu {

inline constexpr int64_t kPanel = 64;

// Returns the length of the rows of each float32 panel of an operand with `n` columns.
inline int64_t PanelWidth(int64_t n) { return n < kPanel ? CeilDiv(n, 16) * 16 : kPanel; }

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
  int64_t upcoming_lines = kPanel / 16;  // Each of its rows has this many cache lines.
  // If set, the sums over k start from these, which are dense [rows, kPanel]. Only products of
  // float32 and dot products of bfloat16 take them.
  const float* first_sums = nullptr;
};

// Copies b[k][c] = from[depth_offsets[k] + c * column_stride] to rows that are `width` apart.
struct PanelPacking {
  int64_t depth;
  int64_t columns;
  const float* from;
  const int64_t* depth_offsets;
  int64_t column_stride;
  float* to;
  int64_t width = PanelWidth(columns);
};

struct PanelLoops {
  void (*multiply)(const PanelGemm&);
  // This does all that `multiply` does after summing, for `rows` rows from `top` on. The sums are
  // dense [rows, kPanel].
  void (*finish)(const PanelGemm&, int64_t top, int64_t rows, const float* sums);
  // This fills the rest of each row with zeros.
  void (*pack)(const PanelPacking&);
  // This may write over the 15 elements after each row's last, and leaves the others.
  void (*gather)(const PanelPacking&);
};
PanelLoops FindPanelLoops();

}  // namespace tensorweir::cpu
