// The GEMM's loops for operands of bfloat16 and int8, and the format of a narrow block.
//
// A narrow block holds up to kMaxNarrowDepth rows of one panel, always kPanel wide. One of int8
// starts with two rows of floats: each column's scale, and the sum of its integers. Where the
// processor has dot products for the type, each column's 2 or 4 neighbours along the depth lie
// together in 32 bits, and the first operand is narrowed too. Elsewhere the block is dense, and is
// widened again as it is read, which still saves memory and the time to read it.
#pragma once

#include <cstdint>

#include "kernels/cpu/microkernels/panel.h"

namespace tensorweir::cpu {

inline constexpr int64_t kMaxNarrowDepth = 512;
// The floats at the start of an int8 block take the room of this many of its rows.
inline constexpr int64_t kScaleRows = 2 * sizeof(float);

// Says which types the GEMM multiplies with instructions of their own: AVX512-BF16's and VNNI's.
// A test may claim ones that the processor lacks, which are then emulated.
struct DotProducts {
  static DotProducts Native();
  bool Has(DType type) const { return type == DType::kInt8 ? int8 : bfloat16; }

  bool bfloat16 = false;
  bool int8 = false;
};

// A row of int8 of the first operand starts with this many bytes, in which it has its lowest value
// and its step.
inline constexpr int64_t kRowHeader = 64;

// These stand for `b` and `upcoming` in a PanelGemm, and for `a` if that is narrowed.
struct NarrowOperands {
  // Row r has the 32 bits of step s along the depth at rows + row_offsets[r] + step_offsets[s].
  const char* rows;
  const int64_t* row_offsets;
  const int64_t* step_offsets;
  const char* block;
  const char* upcoming;
  float* panel;  // This is scratch memory for a block in float32.
};

// Rounds from[depth_offsets[k] + c] to bfloat16, and joins those of k = 2s and 2s + 1 in
// to[c / 16 * group_stride + s * step_stride + c % 16]. Zeros complete a pair and a vector.
struct Pairing {
  int64_t depth;
  int64_t columns;
  const float* from;
  const int64_t* depth_offsets;
  uint32_t* to;
  int64_t group_stride;
  int64_t step_stride;
};

struct NarrowLoops {
  // Makes a block of a part of the second operand. `from.to` is its scratch memory.
  void (*narrow_panel)(const PanelPacking& from, const PanelLoops&, char* block);
  // This is null if the first operand stays float32. It may write up to 64 bytes past the end.
  void (*narrow_row)(const float* row, int64_t depth, char* to);
  void (*pair)(const Pairing&);  // Only dot products of bfloat16 have it.
  void (*multiply)(const PanelGemm&, const NarrowOperands&, const PanelLoops&);
};
// The type is bfloat16 or int8.
NarrowLoops FindDotLoops(DType type);
NarrowLoops FindWideningLoops(DType type);
// These are dot products of int8, whose operands are rotated before they are rounded.
NarrowLoops FindRotatingLoops();

// Packs a part of the second operand into `from.to`, as dense [depth, kPanel]. Zeros make the depth
// a multiple of 4, and it returns that.
int64_t PackWhole(PanelPacking from, const PanelLoops& loops);

// Makes a block of int8 of such a panel, with `group` neighbours together. A column that has an
// infinity or a NaN gets a scale of NaN, and one of integers that fit a scale of one.
void QuantizePanel(const float* panel, int64_t depth, int group, char* block);

}  // namespace tensorweir::cpu
