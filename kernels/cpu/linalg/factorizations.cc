#include "kernels/cpu/linalg/factorizations.h"

#include <cmath>
#include <ranges>

#include "Eigen/Cholesky"
#include "Eigen/QR"
#include "kernels/cpu/support/dense_gemm.h"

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

}  // namespace

void SolveTriangular(const ConstView& a, Triangle triangle, MatrixView x, ir::KernelTask& task) {
  const Index n = a.rows();
  const bool is_upper = triangle == Triangle::kUpper;
  for (Index done = 0; done < n; done += kBlock) {
    const Index size = std::min(kBlock, n - done);
    const Index k = is_upper ? n - done - size : done;
    const ConstView diagonal = a.block(k, k, size, size);
    ForColumnBlocks(x.middleRows(k, size), size, task, [&](MatrixView& columns) {
      if (is_upper) return diagonal.triangularView<Eigen::Upper>().solveInPlace(columns);
      if (triangle == Triangle::kLower)
        return diagonal.triangularView<Eigen::Lower>().solveInPlace(columns);
      diagonal.triangularView<Eigen::UnitLower>().solveInPlace(columns);
    });
    const Index rest = n - done - size;
    const Index top = is_upper ? 0 : k + size;
    SubtractMatMul(a.block(top, k, rest, size), x.middleRows(k, size), x.middleRows(top, rest),
                   task);
  }
}

bool FactorCholesky(Matrix& a, ir::KernelTask& task) {
  const Index n = a.rows();
  for (Index k = 0; k < n; k += kBlock) {
    const Index size = std::min(kBlock, n - k);
    const Index rest = n - k - size;
    const Eigen::LLT<Matrix> factors(a.block(k, k, size, size));
    if (factors.info() != Eigen::Success) return false;
    a.block(k, k, size, size) = factors.matrixLLT();
    Matrix panel = a.block(k + size, k, rest, size).transpose();
    SolveTriangular(factors.matrixLLT(), Triangle::kLower, panel, task);
    a.block(k + size, k, rest, size) = panel.transpose();
    for (Index j = 0; j < rest; j += kBlock) {
      const Index top = k + size + j;
      const Index width = std::min(kBlock, rest - j);
      SubtractMatMul(a.block(top, k, n - top, size), panel.middleCols(j, width),
                     a.block(top, top, n - top, width), task);
    }
  }
  return true;
}

std::vector<Index> FactorLu(Matrix& a, ir::KernelTask& task) {
  const Index n = a.rows();
  std::vector<Index> swaps(n);
  for (Index k = 0; k < n; k += kBlock) {
    const Index size = std::min(kBlock, n - k);
    const Index end = k + size;
    FactorLuPanel(a, k, end, swaps, task);
    for (Index c = 0; c < n; ++c) {
      if (c >= k && c < end) continue;
      for (Index j = k; j < end; ++j) std::swap(a(j, c), a(swaps[j], c));
    }
    SolveTriangular(a.block(k, k, size, size), Triangle::kUnitLower, a.block(k, end, size, n - end),
                    task);
    SubtractMatMul(a.block(end, k, n - end, size), a.block(k, end, size, n - end),
                   a.bottomRightCorner(n - end, n - end), task);
  }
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
