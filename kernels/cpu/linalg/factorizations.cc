#include "kernels/cpu/linalg/factorizations.h"

#include <cmath>
#include <ranges>

#include "Eigen/Cholesky"
#include "Eigen/QR"
#include "kernels/cpu/support/dense_gemm.h"
#include "kernels/ir/layout.h"

namespace tensorweir::cpu {
namespace {

using Eigen::Index;
using ConstView = Eigen::Ref<const Matrix>;

constexpr Index kBlock = 64;

void SubtractMatMul(const ConstView& a, const ConstView& b, MatrixView out, ir::KernelTask& task) {
  AddProduct(DenseGemm<double>{-1,
                               {a.data(), a.rows(), a.cols(), 1, a.outerStride()},
                               {b.data(), b.rows(), b.cols(), 1, b.outerStride()},
                               {out.data(), out.rows(), out.cols(), 1, out.outerStride()}},
             task);
}

// Returns how many columns to take at a time. The work on a block grows with the square of that, so
// a tall matrix has narrow blocks.
Index BlockWidth(Index rows) {
  constexpr double kMaxWork = 2e7;
  return std::clamp<Index>(static_cast<Index>(std::sqrt(kMaxWork / static_cast<double>(rows))), 1,
                           kBlock);
}

// Calls visit(columns) for blocks of the columns of `x`. Each element costs `depth` multiply-adds.
void ForColumnBlocks(MatrixView x, Index depth, ir::KernelTask& task, const auto& visit) {
  const Index width = BlockWidth(x.rows());
  for (Index j = 0; j < x.cols(); j += width) {
    MatrixView columns = x.middleCols(j, std::min(width, x.cols() - j));
    visit(columns);
    task.Poll(static_cast<double>(columns.size() * depth));
  }
}

// Factors the columns [k, end) from row k down. It swaps rows only in those columns.
void FactorLuPanel(Matrix& a, Index k, Index end, std::vector<Index>& swaps, ir::KernelTask& task) {
  for (Index j = k; j < end; ++j) {
    const Index below = a.rows() - j - 1;
    Index pivot = 0;
    const double largest = a.col(j).tail(below + 1).cwiseAbs().maxCoeff(&pivot);
    swaps[j] = j + pivot;
    if (pivot != 0) a.row(j).segment(k, end - k).swap(a.row(j + pivot).segment(k, end - k));
    if (largest != 0) a.col(j).tail(below) /= a(j, j);
    for (Index c = j + 1; c < end; ++c) a.col(c).tail(below) -= a(j, c) * a.col(j).tail(below);
    task.Poll(static_cast<double>(below * (end - j)));
  }
}

// Calls visit(first, count, task) for ranges that cover `columns` columns, on all the workers. Each
// column takes `work` multiply-adds.
void ShareColumns(Index columns, Index work, Workers workers, const auto& visit) {
  constexpr Index kUnit = 24;  // The GEMM's tiles are whole in a multiple of this.
  const auto body = [&](ir::KernelTask& task) {
    const Index first = task.first * kUnit;
    visit(first, std::min(task.last * kUnit, columns) - first, task);
  };
  const double cost = static_cast<double>(columns) * static_cast<double>(work) / 2;
  if (columns > 0)
    workers.task.Propagate(workers.context.RunTasks(CeilDiv(columns, kUnit), cost, 0, body));
  workers.task.Poll(cost);
}

// Halves the triangle until it is small, so that nearly all the work is the GEMM's.
void SolveByHalves(const ConstView& a, Triangle triangle, MatrixView x, ir::KernelTask& task) {
  constexpr Index kMaxDirect = 16;
  const Index n = a.rows();
  if (n <= kMaxDirect) {
    return ForColumnBlocks(x, n, task, [&](MatrixView& columns) {
      if (triangle == Triangle::kUpper)
        return a.triangularView<Eigen::Upper>().solveInPlace(columns);
      if (triangle == Triangle::kLower)
        return a.triangularView<Eigen::Lower>().solveInPlace(columns);
      a.triangularView<Eigen::UnitLower>().solveInPlace(columns);
    });
  }
  const Index size = n / 2;
  const Index rest = n - size;
  const Index k = triangle == Triangle::kUpper ? rest : 0;
  const Index top = triangle == Triangle::kUpper ? 0 : size;
  SolveByHalves(a.block(k, k, size, size), triangle, x.middleRows(k, size), task);
  SubtractMatMul(a.block(top, k, rest, size), x.middleRows(k, size), x.middleRows(top, rest), task);
  SolveByHalves(a.block(top, top, rest, rest), triangle, x.middleRows(top, rest), task);
}

// Factors the columns [k, end) from row k down, by halves. It swaps rows only in those columns.
void FactorLuColumns(Matrix& a, Index k, Index end, std::vector<Index>& swaps, Workers workers) {
  constexpr Index kMaxDirect = 8;
  if (end - k <= kMaxDirect) return FactorLuPanel(a, k, end, swaps, workers.task);
  const Index size = (end - k) / 2;
  const Index middle = k + size;
  const Index below = a.rows() - middle;
  FactorLuColumns(a, k, middle, swaps, workers);
  ShareColumns(end - middle, (a.rows() - k) * size, workers,
               [&](Index first, Index count, ir::KernelTask& task) {
                 MatrixView right = a.middleCols(middle + first, count);
                 SwapRows(right, k, middle, swaps, task);
                 SolveByHalves(a.block(k, k, size, size), Triangle::kUnitLower,
                               right.middleRows(k, size), task);
                 SubtractMatMul(a.block(middle, k, below, size), right.middleRows(k, size),
                                right.bottomRows(below), task);
               });
  FactorLuColumns(a, middle, end, swaps, workers);
  SwapRows(a.middleCols(k, size), middle, end, swaps, workers.task);
}

}  // namespace

void SwapRows(MatrixView x, Index k, Index end, const std::vector<Index>& swaps,
              ir::KernelTask& task) {
  for (auto column : x.colwise()) {
    for (Index j = k; j < end; ++j) std::swap(column[j], column[swaps[j]]);
    task.Poll(static_cast<double>(4 * (end - k)));
  }
}

void SolveTriangular(const ConstView& a, Triangle triangle, MatrixView x, Workers workers) {
  ShareColumns(x.cols(), a.size() / 2, workers,
               [&](Index first, Index count, ir::KernelTask& task) {
                 SolveByHalves(a, triangle, x.middleCols(first, count), task);
               });
}

bool FactorCholesky(Matrix& a, Workers workers) {
  const Index n = a.rows();
  for (Index k = 0; k < n; k += kBlock) {
    const Index size = std::min(kBlock, n - k);
    const Index end = k + size;
    const Eigen::LLT<Matrix> factors(a.block(k, k, size, size));
    if (factors.info() != Eigen::Success) return false;
    a.block(k, k, size, size) = factors.matrixLLT();
    Matrix panel = a.block(end, k, n - end, size).transpose();
    SolveTriangular(factors.matrixLLT(), Triangle::kLower, panel, workers);
    a.block(end, k, n - end, size) = panel.transpose();
    ShareColumns(n - end, (n - end) * size / 2, workers,
                 [&](Index first, Index count, ir::KernelTask& task) {
                   for (Index j = first; j < first + count; j += kBlock) {
                     const Index top = end + j;
                     const Index width = std::min(kBlock, first + count - j);
                     SubtractMatMul(a.block(top, k, n - top, size), panel.middleCols(j, width),
                                    a.block(top, top, n - top, width), task);
                   }
                 });
  }
  return true;
}

std::vector<Index> FactorLu(Matrix& a, Workers workers) {
  std::vector<Index> swaps(a.rows());
  FactorLuColumns(a, 0, a.rows(), swaps, workers);
  return swaps;
}

void FactorQr(Matrix& a, Matrix& q, ir::KernelTask& task) {
  const Index count = std::min(a.rows(), a.cols());
  std::vector<Eigen::HouseholderQR<Matrix>> panels;
  const Index width = BlockWidth(a.rows());
  for (Index k = 0; k < count; k += width) {
    const Index size = std::min(width, count - k);
    const Index rows = a.rows() - k;
    const auto& panel = panels.emplace_back(a.block(k, k, rows, size));
    a.block(k, k, rows, size) = panel.matrixQR();
    ForColumnBlocks(
        a.bottomRightCorner(rows, a.cols() - k - size), size, task,
        [&](MatrixView& columns) { columns.applyOnTheLeft(panel.householderQ().adjoint()); });
  }
  // From the last panel back, each changes only the rows and columns from its own first on.
  for (const auto& panel : std::views::reverse(panels)) {
    const Index k = a.rows() - panel.rows();
    ForColumnBlocks(q.bottomRightCorner(panel.rows(), q.cols() - k), panel.cols(), task,
                    [&](MatrixView& columns) { columns.applyOnTheLeft(panel.householderQ()); });
  }
}

}  // namespace tensorweir::cpu
