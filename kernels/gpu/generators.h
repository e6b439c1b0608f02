// Each adds the steps of one primitive to a launch_list.
#pragma once

#include "kernels/gpu/source.h"

namespace tensorweir::opencl {

void Generate(const ir::Map& map, LaunchListBuilder& builder);
void Generate(const ir::ReduceColumns& reduce, LaunchListBuilder& builder);
void Generate(const ir::Copy& copy, LaunchListBuilder& builder);
void Generate(const ir::MatMul& matmul, LaunchListBuilder& builder);
void Generate(const ir::Gather& gather, LaunchListBuilder& builder);
void Generate(const ir::Scatter& scatter, LaunchListBuilder& builder);
void Generate(const ir::Scan& scan, LaunchListBuilder& builder);
void Generate(const ir::Sort& sort, LaunchListBuilder& builder);
void Generate(const ir::FirstOccurrence& firsts, LaunchListBuilder& builder);
void Generate(const ir::Convolution& convolution, LaunchListBuilder& builder);
void Generate(const ir::Depthwise& depthwise, LaunchListBuilder& builder);
void Generate(const ir::MaxPool& pool, LaunchListBuilder& builder);
void Generate(const ir::MaxUnpool& unpool, LaunchListBuilder& builder);
void Generate(const ir::Iota& iota, LaunchListBuilder& builder);
void Generate(const ir::Random& random, LaunchListBuilder& builder);

// The parts that primitives share. Their outputs are dense.

// [outer, rows, columns] to [outer, columns].
void ReduceColumns(ir::Reduction reduction, const Array& table, const Array& out,
                   LaunchListBuilder& builder);
// [rows, n] to the positions of each row's first `keep` elements.
void Sort(const Array& keys, bool descending, int64_t keep, const Array& out,
          LaunchListBuilder& builder);
// Packs `in` through local memory, if it is a large transposition. False if it is not.
bool Transpose(const Array& in, const Array& out, LaunchListBuilder& builder);
// A launch that copies `in` to `out`.
Launch CopyOf(const Array& in, const Array& out, LaunchListBuilder& builder);

// Gives EPILOGUE(value, position, column) to a source. The call's inputs from the third on are its.
void DefineEpilogue(const ir::Epilogue& epilogue, const LaunchListBuilder& builder, Source& source);

// A product whose operands are split by kind of axis. An element's address is the sum of the three.
struct Product {
  struct Operand {
    Layout batch;  // With the offset.
    Layout lines;  // Rows of the first operand, and columns of the second.
    Layout depth;
    static Operand Split(const Layout& layout, int line_axes, int depth_axes, bool lines_first);
  };
  // Makes the first operand a view of an image. `a` then leads to a pixel's channel, and these two
  // to its row and column, each times the `spacing`. Whatever is outside or in between is zero.
  struct Patches {
    Operand y, x;
    ir::Window::Pair spacing;
    Dims image;  // [n, height, width, channels]
  };

  Array first, second, out;
  Operand a, b;
  std::optional<Patches> patches;
  int64_t out_batch_stride;
  int64_t out_row_stride;
  ir::Epilogue epilogue;
};
void Multiply(const Product& product, LaunchListBuilder& builder);

}  // namespace tensorweir::opencl
