// Runs the CPU's GEMM directly, on operands in any layout.
#pragma once

#include <cmath>
#include <functional>
#include <numeric>

#include "evaluators/cpu/thread_pool.h"
#include "kernels/cpu/matmul/gemm.h"
#include "kernels/cpu/matmul/packing.h"
#include "tests/support/harness.h"

namespace tensorweir::test {

// Holds a matrix in any layout whose first `row_axes` axes make its rows.
struct Matrix {
  explicit Matrix(Layout given, int row_axes = 1) : layout(std::move(given)) {
    for (int64_t i = 0; i < layout.size(); ++i) {
      const Dims position = Unflatten(i, layout.shape);
      places.push_back(std::inner_product(position.begin(), position.end(), layout.strides.begin(),
                                          layout.offset));
    }
    rows = NumElements(std::span(layout.shape).first(row_axes));
    columns = layout.size() / rows;
    // Reading a gap would spoil the result.
    data.assign(*std::ranges::max_element(places) + 1, NAN);
  }
  float& at(int64_t row, int64_t column) { return data[places[row * columns + column]]; }
  void Fill(absl::FunctionRef<float(int64_t, int64_t)> value) {
    for (int64_t i = 0; i < rows * columns; ++i) data[places[i]] = value(i / columns, i % columns);
  }

  Layout layout;
  std::vector<int64_t> places;
  std::vector<float> data;
  int64_t rows;
  int64_t columns;
};

struct Product {
  Doubles Run(Precision precision, cpu::DotProducts dots, bool prepacks = true) {
    static const std::unique_ptr<ir::ThreadPool> pool = MakeThreadPool(3);
    const ir::KernelContext context{pool.get(), 3};
    const int depth_axes = b.layout.rank() - 1;
    ir::MatMul matmul{
        .row_axes = a.layout.rank() - depth_axes, .depth_axes = depth_axes, .precision = precision};
    const Dims shape = {a.rows, b.columns};
    ir::Call call{matmul,
                  {{DType::kFloat32, a.layout}, {DType::kFloat32, b.layout}},
                  {{DType::kFloat32, Layout::Dense(shape)}}};
    std::vector<void*> args = {a.data.data(), b.data.data()};
    Tensor packed;
    ir::Call asked = call;
    asked.inputs[1].dtype = exact_type;
    if (const std::optional<View> view = prepacks ? cpu::PackedView(asked, dots) : std::nullopt) {
      packed_type = view->dtype;
      packed = Must(Tensor::Allocate({view->dtype, view->layout.shape}));
      void* const ends[] = {args[1], packed.buffer()->data()};
      EXPECT_TRUE(
          Must(cpu::MakePack({ir::Pack{}, {call.inputs[1]}, {*view}}))->Run(ends, context).ok());
      if (on_packed) on_packed(packed, context);
      call.inputs[1] = *view;
      args[1] = ends[1];
      matmul.packed_columns = b.columns;
    }
    std::vector<float> out(a.rows * b.columns, 7);
    if (!bias.empty()) {
      matmul.epilogue = {.bias = true, .addend = true, .low = 0};
      call.inputs.push_back({DType::kFloat32, Layout::Dense({2, b.columns})});
      call.inputs.push_back(call.outputs[0]);
      args.insert(args.end(), {bias.data(), addend.data()});
    }
    args.push_back(out.data());
    call.primitive = matmul;
    EXPECT_TRUE(Must(cpu::MakeGemm(matmul, call, 3, dots))->Run(args.data(), context).ok());
    return {out.begin(), out.end()};
  }

  Doubles Expected() {
    Doubles sums(a.rows * b.columns);
    for (int64_t r = 0; r < a.rows; ++r) {
      double* row = &sums[r * b.columns];
      for (int64_t k = 0; k < a.columns; ++k) {
        const double x = a.at(r, k);
        const int64_t* places = &b.places[k * b.columns];
        const float* weights = b.data.data();
        for (int64_t c = 0; c < b.columns; ++c) row[c] += x * weights[places[c]];
      }
      for (int64_t c = 0; c < b.columns && !bias.empty(); ++c)
        row[c] =
            std::max((row[c] + bias[c]) * bias[b.columns + c] + addend[r * b.columns + c], 0.0);
    }
    return sums;
  }

  Matrix a;
  Matrix b;
  std::vector<float> bias = {};  // The epilogue adds its first row, and multiplies by its second.
  std::vector<float> addend = {};
  DType exact_type = DType::kFloat32;  // It is said to hold the elements of b.
  DType packed_type = DType::kInvalid;
  // This is given the packed weights before they are used.
  std::function<void(Tensor&, const ir::KernelContext&)> on_packed = nullptr;
};

}  // namespace tensorweir::test
