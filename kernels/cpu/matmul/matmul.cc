// float32 has a kernel of its own, and the other types share one. A plain loop takes matmuls so
// small that its set-up would cost more than they do.
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "kernels/cpu/matmul/gemm.h"
#include "kernels/cpu/matmul/kernels.h"
#include "kernels/cpu/support/dense_gemm.h"

namespace tensorweir::cpu {
namespace {

constexpr int64_t kMaxPlainMultiplies = 512;
constexpr int64_t kMaxClearedElements = 1 << 21;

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

template <typename T>
void DenseMatMul(const Matrices& a, const T* x, const Matrices& b, const T* y, T* out,
                 int64_t first, int64_t last, ir::KernelTask& task) {
  // Clearing a band at a time lets the run stop meanwhile.
  const int64_t band = std::max<int64_t>(kMaxClearedElements / b.columns, 1);
  for (int64_t top = first; top < last; top += band) {
    const int64_t rows = std::min(band, last - top);
    std::fill_n(out + top * b.columns, rows * b.columns, T{});
    AddProduct(
        DenseGemm<T>{1,
                     {x + top * a.row_stride(), rows, a.columns, a.row_stride(), a.column_stride()},
                     {y, b.rows, b.columns, b.row_stride(), b.column_stride()},
                     {out + top * b.columns, rows, b.columns, b.columns, 1}},
        task);
  }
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
  const DType dtype = call.outputs[0].dtype;
  if (dtype == DType::kFloat32) return MakeGemm(matmul, call, threads, DotProducts::Native());
  const int64_t results = NumElements(std::span(call.outputs[0].layout.shape).last(2));
  const bool is_tiny = results <= kMaxPlainMultiplies / call.inputs[0].layout.shape.back();
  const auto make = [&]<typename T>(T) {
    return MakeByRows<T>(is_tiny ? &PlainMatMul<T> : &DenseMatMul<T>, call);
  };
  // Sums that wrap have the same bits with a sign as without one.
  if (dtype == DType::kInt32 || dtype == DType::kUint32) return make(int32_t{});
  if (dtype == DType::kInt64 || dtype == DType::kUint64) return make(int64_t{});
  if (dtype == DType::kFloat64) return make(double{});
  return absl::UnimplementedError(absl::StrCat("cannot multiply ", dtype));
}

KernelOr MakeKernel(const ir::Pack& /*pack*/, const ir::Call& call, int /*threads*/) {
  return MakePack(call);
}

}  // namespace tensorweir::cpu
