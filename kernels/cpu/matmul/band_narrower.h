// Narrows a GEMM's first operand for dot products, one band of rows and block of depth at a time.
#pragma once

#include "kernels/cpu/matmul/axes.h"
#include "kernels/cpu/microkernels/narrow.h"

namespace tensorweir::cpu {

// The narrowed operand takes whichever form is cheapest to make from the way it is stored.
class BandNarrower {
 public:
  // The rows fall into `bands` even bands, and the depth into blocks of `block`.
  BandNarrower(const Axes& rows, const Axes& depth, int64_t bands, int64_t block, DType type,
               const NarrowLoops& loops);

  int64_t scratch_bytes() const { return (band_rows_ + block_) * 8 + narrowed_bytes_; }

  // Sets the first operand in `operands` to the block of `gemm`. A band's blocks must come in order
  // and have the same `scratch`. It overwrites `operands.panel`.
  void Narrow(const PanelGemm& gemm, bool is_first_block, char* scratch,
              NarrowOperands& operands) const;

 private:
  enum class Form : uint8_t {
    kRows,     // Each row is dense. Only this form has room for the ranges of int8.
    kColumns,  // Up to 16 rows lie side by side, as they did, so that nothing is transposed.
    kSpan,     // Overlapping rows, such as an image's patches, share one copy of their memory.
  };

  // These are the parts of the scratch memory.
  struct Target {
    char* data;
    int64_t* row_offsets;
    int64_t* step_offsets;
  };

  void MakeRows(const PanelGemm& gemm, float* staging, const Target& to) const;
  void MakeColumns(const PanelGemm& gemm, const Target& to) const;
  void MakeSpan(const PanelGemm& gemm, bool is_first_block, const Target& to) const;

  const PanelLoops panel_ = FindPanelLoops();
  const NarrowLoops loops_;
  const int64_t element_bytes_;
  const int64_t band_rows_;
  const int64_t block_;
  const int64_t row_span_;  // An ascending row reaches over this many elements.
  Form form_ = Form::kRows;
  int64_t narrowed_bytes_ = 0;
};

}  // namespace tensorweir::cpu
