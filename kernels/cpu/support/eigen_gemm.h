// Eigen's float64 GEMM, in blocks between which a run can stop.
#pragma once

#include <algorithm>

#include "Eigen/Core"
#include "kernels/ir/kernel_context.h"

namespace tensorweir::cpu {

// Adds scale * a * b to `out`. A block takes about 10 ms, and reuses what it packs well enough.
void AddMatMul(double scale, const auto& a, const auto& b, auto&& out, ir::KernelTask& task) {
  constexpr Eigen::Index kRows = 256;
  constexpr Eigen::Index kSide = 512;
  for (Eigen::Index i = 0; i < out.rows(); i += kRows) {
    const Eigen::Index rows = std::min(kRows, out.rows() - i);
    for (Eigen::Index j = 0; j < out.cols(); j += kSide) {
      const Eigen::Index columns = std::min(kSide, out.cols() - j);
      for (Eigen::Index k = 0; k < a.cols(); k += kSide) {
        const Eigen::Index depth = std::min(kSide, a.cols() - k);
        out.block(i, j, rows, columns).noalias() +=
            scale * a.block(i, k, rows, depth) * b.block(k, j, depth, columns);
        task.Poll(static_cast<double>(rows * columns * depth));
      }
    }
  }
}

}  // namespace tensorweir::cpu
