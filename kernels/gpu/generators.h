// The code generators. Each Generate adds the launches of one primitive to a launch list.
#pragma once

#include "kernels/gpu/source.h"

namespace tensorweir::gpu {

void Generate(const ir::Map& map, LaunchListBuilder& builder);
void Generate(const ir::ReduceColumns& reduce, LaunchListBuilder& builder);
void Generate(const ir::Copy& copy, LaunchListBuilder& builder);
void Generate(const ir::MatMul& matmul, LaunchListBuilder& builder);
void Generate(const ir::Pack& pack, LaunchListBuilder& builder);
void Generate(const ir::Tiled& tiled, LaunchListBuilder& builder);
void Generate(const ir::Gather& gather, LaunchListBuilder& builder);
void Generate(const ir::Scatter& scatter, LaunchListBuilder& builder);
void Generate(const ir::Scan& scan, LaunchListBuilder& builder);
void Generate(const ir::Sort& sort, LaunchListBuilder& builder);
void Generate(const ir::FirstOccurrence& first_occurrence, LaunchListBuilder& builder);
void Generate(const ir::Convolution& convolution, LaunchListBuilder& builder);
void Generate(const ir::Depthwise& depthwise, LaunchListBuilder& builder);
void Generate(const ir::MaxPool& pool, LaunchListBuilder& builder);
void Generate(const ir::MaxUnpool& unpool, LaunchListBuilder& builder);
void Generate(const ir::Iota& iota, LaunchListBuilder& builder);
void Generate(const ir::Random& random, LaunchListBuilder& builder);

// These two add the launches of the forms of ir::Chain.
void GenerateMapIntoCopy(const ir::Chain& chain, LaunchListBuilder& builder);
void GenerateReductions(const ir::Chain& chain, LaunchListBuilder& builder);

// Several primitives share the generators below, whose outputs are dense.

// Reduces [outer, rows, columns] to [outer, columns].
void ReduceColumns(ir::Reduction reduction, const Array& table, const Array& out,
                   LaunchListBuilder& builder);
// Sorts each row of [rows, n], and writes the positions of its first `keep` elements.
void Sort(const Array& keys, bool descending, int64_t keep, const Array& out,
          LaunchListBuilder& builder);
// Packs `in` through local memory if that is a large transposition, and returns whether it was.
bool Transpose(const Array& in, const Array& out, LaunchListBuilder& builder);
// An input of a Copy goes to these elements of its output.
struct CopiedWindow {
  Array from;
  Layout to;
};
// Returns the launches that fill some windows of `out`. If those overlap, the launches must keep
// their order.
std::vector<Launch> CopyAll(const std::vector<CopiedWindow>& windows, bool overlap,
                            const Array& out, const LaunchListBuilder& builder);
// Returns a launch that copies `in` to `out`.
Launch CopyOf(const Array& in, const Array& out, LaunchListBuilder& builder);

// Defines EPILOGUE(value, position, column) in `source`. The epilogue's operands are the call's
// inputs from the third on.
void DefineEpilogue(const ir::Epilogue& epilogue, const LaunchListBuilder& builder, Source& source);

// Packed weights are dense [depth, n]. Those of int8 come after a float32 scale for each column,
// which takes the room of this many rows.
inline constexpr int64_t kScaleRows = sizeof(float);

// Describes a matmul whose operands are split by kind of axis. An element's address is the sum of
// its addresses in `batch`, `lines` and `depth`.
struct StridedMatMul {
  struct Operand {
    Layout batch;  // This layout carries the operand's offset.
    Layout lines;  // These are the rows of the first operand, or the columns of the second.
    Layout depth;
    static Operand Split(const Layout& layout, int line_axes, int depth_axes, bool lines_first);
  };
  // Makes the first operand an implicit im2col view of an image. `a` then leads to a pixel's
  // channel, and `y` and `x` to its row and column, each times the `spacing`. Whatever is outside
  // the image or between its pixels is zero.
  struct Patches {
    Operand y, x;
    ir::Window::Pair spacing;
    Dims image;  // The shape is [n, height, width, channels].
  };

  Array first, second, out;
  bool is_packed = false;  // If so, `second` is the output of a Pack.
  Operand a, b;
  std::optional<Patches> patches;
  int64_t out_batch_stride;
  int64_t out_row_stride;
  ir::Epilogue epilogue;
};
void Multiply(const StridedMatMul& matmul, LaunchListBuilder& builder);

}  // namespace tensorweir::gpu
