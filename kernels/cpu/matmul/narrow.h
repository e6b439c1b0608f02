// The GEMM's loops for operands of bfloat16 and int8, and the format of a narrow block.
//
// A narrow block holds up to kMaxNarrowDepth rows of one panel, always kPanel wide. One of int8
// starts with two rows of floats: each column's scale, and the sum of its integers. Where the
// processor has dot products for the type, each column's 2 or 4 neighbours along the depth lie
// together in 32 bits, and the first operand is narrowed too. Elsewhere the block is dense, and is
// widened again as it is read, which still saves memory and the time to read it.
#pragma once

#include <cstdint>

#include "kernels/cpu/matmul/panel.h"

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

// A narrowed row of the first operand starts with this many bytes, in which one of int8 has its
// lowest value and its step.
inline constexpr int64_t kRowHeader = 64;

inline int64_t NarrowRowBytes(int64_t depth, int64_t element_bytes) {
  return kRowHeader + CeilDiv(depth * element_bytes, 64) * 64;
}

// These stand for `b` and `upcoming` in a PanelGemm, and for `a` if that is narrowed.
struct NarrowOperands {
  const char* rows;
  const char* block;
  const char* upcoming;
  float* panel;  // This is scratch memory for a block in float32.
};

struct NarrowLoops {
  // Makes a block of dense [depth, kPanel]. The depth is a multiple of 4.
  void (*narrow_panel)(const float* panel, int64_t depth, char* block);
  // This is null if the first operand stays float32.
  void (*narrow_row)(const float* row, int64_t depth, char* to);
  void (*multiply)(const PanelGemm&, const NarrowOperands&, const PanelLoops&);
};
// The type is bfloat16 or int8.
NarrowLoops FindDotLoops(DType type);
NarrowLoops FindWideningLoops(DType type);

// Acts as NarrowLoops::narrow_panel does for int8, with `group` neighbours together. A column that
// has an infinity or a NaN gets a scale of NaN, and one of integers that fit a scale of one.
void QuantizePanel(const float* panel, int64_t depth, int group, char* block);

// Packs a part of the second operand into `from.to`, and makes a block of that.
void NarrowPanel(PanelPacking from, const PanelLoops& panel, const NarrowLoops& narrow,
                 char* block);

// Narrows all the rows of the first operand, to places that are `row_bytes` apart. `staging` has
// the room of a float32 panel.
void NarrowRows(const PanelGemm& gemm, const PanelLoops& panel, const NarrowLoops& narrow,
                float* staging, char* to, int64_t row_bytes);

}  // namespace tensorweir::cpu
