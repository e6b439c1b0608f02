// float32 has a kernel of its own, and float64 goes to Eigen. A plain loop takes integers, and
// matmuls so small that Eigen's set-up would cost more than they do.
#include <algorithm>
#include <type_traits>

#include "Eigen/Core"
#include "absl/strings/str_cat.h"
#include "kernels/cpu/matmul/gemm.h"
#include "kernels/cpu/matmul/kernels.h"
#include "kernels/cpu/support/eigen_gemm.h"

namespace tensorweir::cpu {
namespace {

constexpr int64_t kMaxPlainMultiplies = 512;

// One operand, as a batch of matrices.
struct Matrices {
  explicit Matrices(const Layout& layout)
      : batch{{layout.shape.begin(), layout.shape.end() - 2},
              {layout.strides.begin(), layout.strides.end() - 2},
              layout.offset},
        rows(layout.shape.end()[-2]),
        columns(layout.shape.back()),
        by_rows(columns == 1 || rows == 1 || layout.strides.back() == 1) {}

  int64_t row_stride() const { return by_rows ? columns : 1; }
  int64_t column_stride() const { return by_rows ? 1 : rows; }
  int64_t Start(int64_t index) const {
    int64_t start = batch.offset;
    for (int axis = batch.rank() - 1; axis >= 0; --axis) {
      start += index % batch.shape[axis] * batch.strides[axis];
      index /= batch.shape[axis];
    }
    return start;
  }

  Layout batch;
  int64_t rows;
  int64_t columns;
  bool by_rows;
};

// Computes rows [first, last) of one matmul.
template <typename T>
void PlainMatMul(const Matrices& a, const T* x, const Matrices& b, const T* y, T* out,
                 int64_t first, int64_t last, ir::KernelTask& task) {
  const int64_t step = b.column_stride();
  for (int64_t i = first; i < last; ++i) {
    T* row = out + i * b.columns;
    std::fill_n(row, b.columns, T{});
    for (int64_t k = 0; k < a.columns; ++k) {
      const T scale = x[i * a.row_stride() + k * a.column_stride()];
      const T* other = y + k * b.row_stride();
      for (int64_t j = 0; j < b.columns; ++j) row[j] += scale * other[j * step];
      task.Poll(static_cast<double>(b.columns));
    }
  }
}

void EigenMatMul(const Matrices& a, const double* x, const Matrices& b, const double* y,
                 double* out, int64_t first, int64_t last, ir::KernelTask& task) {
  using ByRows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto with = [](const Matrices& m, const double* data, const auto& use) {
    if (m.by_rows) return use(Eigen::Map<const ByRows>(data, m.rows, m.columns));
    return use(Eigen::Map<const Eigen::MatrixXd>(data, m.rows, m.columns));
  };
  Eigen::Map<ByRows> result(out + first * b.columns, last - first, b.columns);
  with(a, x, [&](const auto& left) {
    with(b, y, [&](const auto& right) {
      result.setZero();
      AddMatMul(1, left.middleRows(first, last - first), right, result, task);
    });
  });
}

// Splits the rows of all the batch's matmuls over the threads.
template <typename T, typename Multiply>
KernelOr MakeByRows(Multiply multiply, const ir::Call& call) {
  return KernelFrom(
      [multiply, a = Matrices(call.inputs[0].layout), b = Matrices(call.inputs[1].layout),
       cost = ir::EstimateCost(call)](void* const* args, const ir::KernelContext& context) {
        return context.RunTasks(a.batch.size() * a.rows, cost, 0, [&](ir::KernelTask& task) {
          const int64_t first = task.first;
          const int64_t last = task.last;
          for (int64_t index = first / a.rows; index * a.rows < last; ++index) {
            const int64_t top = index * a.rows;
            multiply(a, static_cast<const T*>(args[0]) + a.Start(index), b,
                     static_cast<const T*>(args[1]) + b.Start(index),
                     static_cast<T*>(args[2]) + top * b.columns, std::max(first, top) - top,
                     std::min(last - top, a.rows), task);
          }
        });
      });
}

}  // namespace

KernelOr MakeKernel(const ir::MatMul& matmul, const ir::Call& call, int threads) {
  const auto& [dtype, result] = call.outputs[0];
  if (dtype == DType::kFloat32) return MakeGemm(matmul, call, threads);
  if (dtype == DType::kFloat64 &&
      result.size() > kMaxPlainMultiplies / call.inputs[0].layout.shape.back())
    return MakeByRows<double>(&EigenMatMul, call);
  return VisitPlain(dtype, [&]<typename T>(T) -> KernelOr {
    if constexpr (HalfType<T> || std::is_same_v<T, bool>) {
      return absl::UnimplementedError(absl::StrCat("cannot multiply ", call.outputs[0].dtype));
    } else {
      return MakeByRows<T>(&PlainMatMul<T>, call);
    }
  });
}

}  // namespace tensorweir::cpu
