// The GEMM for float64, int32 and int64, on the processor's widest vectors.
#pragma once

#include <cstdint>

#include "kernels/ir/kernel_context.h"

namespace tensorweir::cpu {

// A view of a matrix that is stored by rows or by columns, so that one of its strides is 1.
template <typename T>
struct StridedMatrix {
  StridedMatrix Transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  T* At(int64_t row, int64_t column) const {
    return data + row * row_stride + column * column_stride;
  }

  T* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
};

// Describes out += scale * a * b. The operands must not overlap `out`.
template <typename T>
struct DenseGemm {
  T scale;
  StridedMatrix<const T> a;
  StridedMatrix<const T> b;
  StridedMatrix<T> out;
};

// These poll the task as they go. Integers wrap.
void AddProduct(const DenseGemm<double>& gemm, ir::KernelTask& task);
void AddProduct(const DenseGemm<int32_t>& gemm, ir::KernelTask& task);
void AddProduct(const DenseGemm<int64_t>& gemm, ir::KernelTask& task);

}  // namespace tensorweir::cpu
