#include <cmath>

#include "Eigen/Cholesky"
#include "Eigen/LU"
#include "Eigen/QR"
#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {
namespace {

using Kind = ir::Decompose::Kind;
// All the work is in this one type, since each one more costs half a minute of compiling.
using Matrix = Eigen::MatrixXd;
using ByRows = Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

Matrix Cholesky(const Matrix& a) {
  const Eigen::LLT<Matrix> factors(a);
  if (factors.info() == Eigen::Success) return factors.matrixL();
  return Matrix::Constant(a.rows(), a.cols(), NAN).triangularView<Eigen::Lower>();
}

void LogDeterminant(const Matrix& a, double& sign, double& logarithm) {
  const Eigen::PartialPivLU<Matrix> factors(a);
  sign = static_cast<double>(factors.permutationP().determinant());
  logarithm = 0;
  for (const double pivot : factors.matrixLU().diagonal()) {
    sign *= pivot < 0 ? -1 : pivot > 0 ? 1 : pivot;
    logarithm += std::log(std::abs(pivot));
  }
}

void FactorQr(const Matrix& a, ByRows q, ByRows r) {
  const Eigen::HouseholderQR<Matrix> factors(a);
  Matrix columns = Matrix::Identity(q.rows(), q.cols());
  columns.applyOnTheLeft(factors.householderQ());
  q = columns;
  r = factors.matrixQR().topRows(r.rows()).triangularView<Eigen::Upper>();
}

// False if `a` is singular.
bool Solve(Kind kind, const Matrix& a, Matrix& x) {
  const auto substitute = [&](const Matrix& triangle, bool lower) {
    lower ? triangle.triangularView<Eigen::Lower>().solveInPlace(x)
          : triangle.triangularView<Eigen::Upper>().solveInPlace(x);
  };
  if (kind != Kind::kSolve) {
    substitute(a, kind == Kind::kSolveLower);
    return true;
  }
  const Eigen::PartialPivLU<Matrix> factors(a);
  if (!(factors.matrixLU().diagonal().cwiseAbs().minCoeff() > 0)) return false;
  x = factors.permutationP() * x;
  factors.matrixLU().triangularView<Eigen::UnitLower>().solveInPlace(x);
  substitute(factors.matrixLU(), /*lower=*/false);
  return true;
}

}  // namespace

KernelOr MakeKernel(const ir::Decompose& decompose, const ir::Call& call, Workers&) {
  return KernelFrom(
      [kind = decompose.kind, inputs = call.inputs, outputs = call.outputs](void* const* args) {
        const auto matrix = [&](int arg, const Layout& layout, int64_t index, int64_t offset) {
          return ByRows(
              static_cast<double*>(args[arg]) + offset + index * layout.shape[1] * layout.shape[2],
              layout.shape[1], layout.shape[2]);
        };
        const Layout& left = inputs[0].layout;
        for (int64_t i = 0; i < left.shape[0]; ++i) {
          const Matrix a = matrix(0, left, i, left.offset);
          if (kind == Kind::kCholesky) {
            matrix(1, left, i, 0) = Cholesky(a);
          } else if (kind == Kind::kLogDeterminant) {
            LogDeterminant(a, static_cast<double*>(args[1])[i], static_cast<double*>(args[2])[i]);
          } else if (kind == Kind::kQr) {
            FactorQr(a, matrix(1, outputs[0].layout, i, 0), matrix(2, outputs[1].layout, i, 0));
          } else {
            const Layout& right = inputs[1].layout;
            Matrix x = matrix(1, right, i, right.offset);
            if (!Solve(kind, a, x)) return absl::InvalidArgumentError("a matrix is not invertible");
            matrix(2, right, i, 0) = x;
          }
        }
        return absl::OkStatus();
      });
}

}  // namespace tensorweir::cpu
