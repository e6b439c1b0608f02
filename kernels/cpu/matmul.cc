// float32 products go to oneDNN and float64 ones to Eigen. A plain loop takes integers, and
// products so small that a library's set-up would cost more than they do.
#include <algorithm>
#include <array>
#include <type_traits>

#include "Eigen/Core"
#include "absl/strings/str_cat.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/onednn.h"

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

// Computes rows [first, last) of one product.
template <typename T>
void PlainProduct(const Matrices& a, const T* x, const Matrices& b, const T* y, T* out,
                  int64_t first, int64_t last) {
  const int64_t step = b.column_stride();
  for (int64_t i = first; i < last; ++i) {
    T* row = out + i * b.columns;
    std::fill_n(row, b.columns, T{});
    for (int64_t k = 0; k < a.columns; ++k) {
      const T scale = x[i * a.row_stride() + k * a.column_stride()];
      const T* other = y + k * b.row_stride();
      for (int64_t j = 0; j < b.columns; ++j) row[j] += scale * other[j * step];
    }
  }
}

void EigenProduct(const Matrices& a, const double* x, const Matrices& b, const double* y,
                  double* out, int64_t first, int64_t last) {
  using ByRows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto with = [](const Matrices& m, const double* data, const auto& use) {
    if (m.by_rows) return use(Eigen::Map<const ByRows>(data, m.rows, m.columns));
    return use(Eigen::Map<const Eigen::MatrixXd>(data, m.rows, m.columns));
  };
  Eigen::Map<ByRows> result(out + first * b.columns, last - first, b.columns);
  with(a, x, [&](const auto& left) {
    with(b, y, [&](const auto& right) {
      result.noalias() = left.middleRows(first, last - first) * right;
    });
  });
}

// Splits the rows of all the products over the workers.
template <typename T, typename Product>
KernelOr MakeByRows(Product product, const ir::Call& call, Workers& workers) {
  return KernelFrom([product, a = Matrices(call.inputs[0].layout),
                     b = Matrices(call.inputs[1].layout), cost = ir::EstimateCost(call),
                     &workers](void* const* args) {
    workers.Split(a.batch.size() * a.rows, cost, [&](int64_t first, int64_t last) {
      for (int64_t index = first / a.rows; index * a.rows < last; ++index) {
        const int64_t top = index * a.rows;
        product(a, static_cast<const T*>(args[0]) + a.Start(index), b,
                static_cast<const T*>(args[1]) + b.Start(index),
                static_cast<T*>(args[2]) + top * b.columns, std::max(first, top) - top,
                std::min(last - top, a.rows));
      }
    });
  });
}

KernelOr MakeDnnl(const ir::Call& call, Workers& workers) {
  std::array matrices = {Matrices(call.inputs[0].layout), Matrices(call.inputs[1].layout),
                         Matrices(call.outputs[0].layout)};
  std::array batches = {matrices[0].batch, matrices[1].batch, matrices[2].batch};
  Coalesce(batches);
  constexpr std::array kRoles = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST};
  if (batches[0].rank() + 2 > DNNL_MAX_NDIMS) {
    return MakeByRows<float>(&PlainProduct<float>, call, workers);
  }
  std::vector<DnnlArgument> arguments;
  for (int i = 0; i < 3; ++i) {
    const Matrices& m = matrices[i];
    dnnl::memory::dims shape = {m.rows, m.columns};
    dnnl::memory::dims strides = {m.row_stride(), m.column_stride()};
    int64_t extent = m.rows * m.columns;
    for (int axis = batches[i].rank() - 1; axis >= 0 && batches[2].size() > 1; --axis) {
      const bool broadcast = batches[i].strides[axis] == 0;
      shape.insert(shape.begin(), broadcast ? 1 : batches[i].shape[axis]);
      strides.insert(strides.begin(), extent);
      extent *= shape[0];
    }
    arguments.push_back({kRoles[i], i, m.batch.offset * static_cast<int64_t>(sizeof(float)),
                         dnnl::memory::desc(shape, dnnl::memory::data_type::f32, strides), i == 2});
  }
  const auto describe = [&](const dnnl::engine& engine, dnnl::primitive_attr& attributes) {
    return dnnl::matmul::primitive_desc(engine, arguments[0].desc, arguments[1].desc,
                                        arguments[2].desc, attributes);
  };
  return MakeDnnlKernel(describe, arguments, ir::EstimateCost(call), workers);
}

}  // namespace

KernelOr MakeKernel(const ir::MatMul&, const ir::Call& call, Workers& workers) {
  const auto& [dtype, product] = call.outputs[0];
  if (product.size() > kMaxPlainMultiplies / call.inputs[0].layout.shape.back()) {
    if (dtype == DType::kFloat32) return MakeDnnl(call, workers);
    if (dtype == DType::kFloat64) return MakeByRows<double>(&EigenProduct, call, workers);
  }
  return VisitPlain(dtype, [&]<typename T>(T) -> KernelOr {
    if constexpr (HalfType<T> || std::is_same_v<T, bool>) {
      return absl::UnimplementedError(absl::StrCat("cannot multiply ", call.outputs[0].dtype));
    } else {
      return MakeByRows<T>(&PlainProduct<T>, call, workers);
    }
  });
}

}  // namespace tensorweir::cpu
