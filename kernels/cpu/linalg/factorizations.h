// Factorizations and triangular solves of float64 matrices. Each works in blocks, and polls its
// task between them, since Eigen's own cannot be stopped.
#pragma once

#include <vector>

#include "Eigen/Core"
#include "kernels/ir/kernel_context.h"

namespace tensorweir::cpu {

// All the work is in this one type, since each one more costs half a minute of compiling.
using Matrix = Eigen::MatrixXd;
using MatrixView = Eigen::Ref<Matrix>;

// The work on one matrix belongs to `task`, and may be shared with the other threads of `context`.
struct Workers {
  ir::KernelTask& task;
  const ir::KernelContext& context;
};

enum class Triangle : uint8_t { kLower, kUnitLower, kUpper };

// Replaces `x` with the solution of a * solution = x. It reads only that triangle of `a`.
void SolveTriangular(const Eigen::Ref<const Matrix>& a, Triangle triangle, MatrixView x,
                     Workers workers);

// Replaces the lower triangle with its Cholesky factor. Returns false unless `a` is positive
// definite.
bool FactorCholesky(Matrix& a, Workers workers);

// Replaces `a` with L, which has a unit diagonal, and U. The pivoting swapped each row i in turn
// with row result[i].
std::vector<Eigen::Index> FactorLu(Matrix& a, Workers workers);

// Swaps each row j in [k, end) with row swaps[j], in turn.
void SwapRows(MatrixView x, Eigen::Index k, Eigen::Index end,
              const std::vector<Eigen::Index>& swaps, ir::KernelTask& task);

// Leaves R in the upper triangle of `a`, and multiplies `q`, which starts as the first columns of
// the identity, by Q.
void FactorQr(Matrix& a, Matrix& q, ir::KernelTask& task);

}  // namespace tensorweir::cpu
