// The kernel for Decompose, which shares out a batch of matrices, or the work on each of a few.
#include <atomic>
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

// One side is stored by rows and the other by columns, so a square at a time stays in the cache.
void CopyInBlocks(const auto& from, auto&& to, ir::KernelTask& task) {
  constexpr Eigen::Index kSide = 8;
  for (Eigen::Index i = 0; i < to.rows(); i += kSide) {
    const Eigen::Index rows = std::min(kSide, to.rows() - i);
    for (Eigen::Index j = 0; j < to.cols(); j += kSide) {
      const Eigen::Index columns = std::min(kSide, to.cols() - j);
      to.block(i, j, rows, columns) = from.block(i, j, rows, columns);
    }
    task.Poll(static_cast<double>(4 * rows * to.cols()));
  }
}

Matrix ByColumns(const ByRows& rows, ir::KernelTask& task) {
  Matrix copy(rows.rows(), rows.cols());
  CopyInBlocks(rows, copy, task);
  return copy;
}

void LogDeterminant(Matrix& a, double& sign, double& logarithm, Workers workers) {
  const std::vector<Eigen::Index> swaps = FactorLu(a, workers);
  sign = 1;
  logarithm = 0;
  for (Eigen::Index i = 0; i < a.rows(); ++i) {
    const double pivot = a(i, i);
    sign *= (swaps[i] == i ? 1 : -1) * (pivot < 0 ? -1 : pivot > 0 ? 1 : pivot);
    logarithm += std::log(std::abs(pivot));
  }
}

// Returns false if `a` is singular.
bool Solve(Kind kind, Matrix& a, Matrix& x, Workers workers) {
  if (kind == Kind::kSolve) {
    const std::vector<Eigen::Index> swaps = FactorLu(a, workers);
    if (!(a.diagonal().cwiseAbs().minCoeff() > 0)) return false;
    SwapRows(x, 0, x.rows(), swaps, workers.task);
    SolveTriangular(a, Triangle::kUnitLower, x, workers);
  }
  SolveTriangular(a, kind == Kind::kSolveLower ? Triangle::kLower : Triangle::kUpper, x, workers);
  return true;
}

// Returns false if matrix `i` of the batch is singular, and that matters.
bool DecomposeOne(Kind kind, const ir::Call& call, void* const* args, int64_t i, Workers workers) {
  ir::KernelTask& task = workers.task;
  Matrix a = ByColumns(MatrixAt(args[0], call.inputs[0].layout, i), task);
  const auto output = [&](int port) {
    return MatrixAt(args[call.inputs.size() + port], call.outputs[port].layout, i);
  };
  if (kind == Kind::kCholesky) {
    if (!FactorCholesky(a, workers)) a.setConstant(NAN);
    a.triangularView<Eigen::StrictlyUpper>().setZero();
    CopyInBlocks(a, output(0), task);
  } else if (kind == Kind::kLogDeterminant) {
    LogDeterminant(a, static_cast<double*>(args[1])[i], static_cast<double*>(args[2])[i], workers);
  } else if (kind == Kind::kQr) {
    Matrix q = Matrix::Identity(output(0).rows(), output(0).cols());
    FactorQr(a, q, task);
    a.triangularView<Eigen::StrictlyLower>().setZero();
    CopyInBlocks(q, output(0), task);
    CopyInBlocks(a, output(1), task);
  } else {
    Matrix x = ByColumns(MatrixAt(args[1], call.inputs[1].layout, i), task);
    if (!Solve(kind, a, x, workers)) return false;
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
    const bool shares_batch = batch >= context.threads;
    // Eigen allocates the copies of a matrix, of its panels and of its first result.
    Charge copies;
    RETURN_IF_ERROR(copies.Add(8 * (2 * left.size() + call.outputs[0].layout.size()) / batch *
                               (shares_batch ? context.threads : 1)));
    const ir::KernelContext inner =
        shares_batch ? ir::KernelContext{.stop = context.stop} : context;
    std::atomic<bool> is_invertible = true;
    const auto body = [&](ir::KernelTask& task) {
      for (int64_t i = task.first; i < task.last && is_invertible; ++i) {
        if (!DecomposeOne(kind, call, args, i, {task, inner})) is_invertible = false;
      }
    };
    RETURN_IF_ERROR(shares_batch ? context.RunTasks(batch, cost, 0, body)
                                 : context.RunPieces(batch, 1, 0, body));
    return is_invertible ? absl::OkStatus()
                         : absl::InvalidArgumentError("a matrix is not invertible");
  });
}

}  // namespace tensorweir::cpu
