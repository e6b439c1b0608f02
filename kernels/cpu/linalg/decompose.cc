// The kernel for Decompose, which takes a batch of matrices one at a time.
#include <cmath>

#include "base/account.h"
#include "kernels/cpu/linalg/factorizations.h"
#include "kernels/cpu/linalg/kernels.h"

namespace tensorweir::cpu {
namespace {

using Kind = ir::Decompose::Kind;
using ByRows = Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

// The layout is dense, and may have any number of batch axes.
ByRows MatrixAt(void* buffer, const Layout& layout, int64_t index) {
  const int64_t rows = layout.shape.end()[-2];
  const int64_t columns = layout.shape.back();
  return {static_cast<double*>(buffer) + layout.offset + index * rows * columns, rows, columns};
}

// Transposing a large matrix takes long enough to need polls too.
void CopyInBlocks(const auto& from, auto&& to, ir::KernelTask& task) {
  constexpr Eigen::Index kRows = 64;
  for (Eigen::Index i = 0; i < to.rows(); i += kRows) {
    const Eigen::Index rows = std::min(kRows, to.rows() - i);
    to.middleRows(i, rows) = from.middleRows(i, rows);
    task.Poll(static_cast<double>(4 * rows * to.cols()));
  }
}

Matrix ByColumns(const ByRows& rows, ir::KernelTask& task) {
  Matrix copy(rows.rows(), rows.cols());
  CopyInBlocks(rows, copy, task);
  return copy;
}

void LogDeterminant(Matrix& a, double& sign, double& logarithm, ir::KernelTask& task) {
  const std::vector<Eigen::Index> swaps = FactorLu(a, task);
  sign = 1;
  logarithm = 0;
  for (Eigen::Index i = 0; i < a.rows(); ++i) {
    const double pivot = a(i, i);
    sign *= (swaps[i] == i ? 1 : -1) * (pivot < 0 ? -1 : pivot > 0 ? 1 : pivot);
    logarithm += std::log(std::abs(pivot));
  }
}

// Returns false if `a` is singular.
bool Solve(Kind kind, Matrix& a, Matrix& x, ir::KernelTask& task) {
  if (kind == Kind::kSolve) {
    const std::vector<Eigen::Index> swaps = FactorLu(a, task);
    if (!(a.diagonal().cwiseAbs().minCoeff() > 0)) return false;
    for (auto column : x.colwise()) {
      for (Eigen::Index i = 0; i < x.rows(); ++i) std::swap(column[i], column[swaps[i]]);
      task.Poll(static_cast<double>(x.rows()));
    }
    SolveTriangular(a, Triangle::kUnitLower, x, task);
  }
  SolveTriangular(a, kind == Kind::kSolveLower ? Triangle::kLower : Triangle::kUpper, x, task);
  return true;
}

// Returns false if matrix `i` of the batch is singular, and that matters.
bool DecomposeOne(Kind kind, const ir::Call& call, void* const* args, int64_t i,
                  ir::KernelTask& task) {
  Matrix a = ByColumns(MatrixAt(args[0], call.inputs[0].layout, i), task);
  const auto output = [&](int port) {
    return MatrixAt(args[call.inputs.size() + port], call.outputs[port].layout, i);
  };
  if (kind == Kind::kCholesky) {
    if (!FactorCholesky(a, task)) a.setConstant(NAN);
    a.triangularView<Eigen::StrictlyUpper>().setZero();
    CopyInBlocks(a, output(0), task);
  } else if (kind == Kind::kLogDeterminant) {
    LogDeterminant(a, static_cast<double*>(args[1])[i], static_cast<double*>(args[2])[i], task);
  } else if (kind == Kind::kQr) {
    Matrix q = Matrix::Identity(output(0).rows(), output(0).cols());
    FactorQr(a, q, task);
    a.triangularView<Eigen::StrictlyLower>().setZero();
    CopyInBlocks(q, output(0), task);
    CopyInBlocks(a, output(1), task);
  } else {
    Matrix x = ByColumns(MatrixAt(args[1], call.inputs[1].layout, i), task);
    if (!Solve(kind, a, x, task)) return false;
    CopyInBlocks(x, output(0), task);
  }
  return true;
}

}  // namespace

KernelOr MakeKernel(const ir::Decompose& decompose, const ir::Call& call, int /*threads*/) {
  return KernelFrom([kind = decompose.kind, call, cost = ir::EstimateCost(call)](
                        void* const* args, const ir::KernelContext& context) -> absl::Status {
    const Layout& left = call.inputs[0].layout;
    const int64_t batch = left.shape[0];
    // Eigen allocates the copies of one matrix, of its panels and of its first result.
    Charge copies;
    RETURN_IF_ERROR(copies.Add(8 * (2 * left.size() + call.outputs[0].layout.size()) / batch));
    bool is_invertible = true;
    RETURN_IF_ERROR(context.RunTasks(1, cost, 0, [&](ir::KernelTask& task) {
      for (int64_t i = 0; i < batch && is_invertible; ++i)
        is_invertible = DecomposeOne(kind, call, args, i, task);
    }));
    return is_invertible ? absl::OkStatus()
                         : absl::InvalidArgumentError("a matrix is not invertible");
  });
}

}  // namespace tensorweir::cpu
