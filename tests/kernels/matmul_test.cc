// The float32 kernels for matmuls and windows, against float64. That lowers to other primitives,
// which the ops' tests hold against naive loops.
#include "tests/kernels/each_target.h"

namespace tensorweir::test {
namespace {

TENSORWEIR_ON_EACH_TARGET(FloatKernels);

// One of two sessions that are given the same numbers.
class Trial : public Harness {
 public:
  Trial(DType dtype, unsigned seed)
      : Harness(dtype == DType::kFloat32 ? Optimizations() : Optimizations::None()),
        dtype_(dtype),
        random_(seed) {}

  int64_t Pick(const Dims& choices) { return choices[random_() % choices.size()]; }
  bool Toss() { return Pick({0, 1}) == 1; }
  // In quarters, so that sums are exact and maxima often tie.
  Tensor Numbers(const Dims& shape) {
    Doubles values(NumElements(shape));
    for (double& value : values) value = static_cast<double>(random_() % 9) / 4 - 1;
    return MakeTensor(dtype_, shape, values);
  }
  // Fed, or else steady from run to run.
  Expr Operand(const Dims& shape) {
    const int64_t kind = Pick({0, 1, 2});
    const Tensor value = Numbers(shape);
    return kind == 0 ? Input(value) : kind == 1 ? Read(Variable(value)) : builder().Constant(value);
  }
  // Some of what a matmul's epilogue can take in, in any order.
  Expr Finished(Expr x, const Dims& shape) {
    for (int64_t steps = Pick({0, 1, 2, 3, 4}); steps > 0; --steps) {
      const int64_t kind = Pick({0, 0, 1, 2, 3, 4, 5, 6});
      const Expr other = Operand(kind == 4 ? shape : Dims{shape.back()});
      x = kind == 1   ? x - other
          : kind == 2 ? other - x
          : kind == 3 ? x * other
          : kind == 5 ? Op("Relu", {x})
          : kind == 6 ? Op("Relu6", {x})
                      : x + other;
    }
    return x;
  }

 private:
  DType dtype_;
  std::mt19937 random_;
};

void ExpectAgreement(unsigned seeds, absl::FunctionRef<std::vector<Expr>(Trial&)> build) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Trial single(DType::kFloat32, seed);
    Trial exact(DType::kFloat64, seed);
    const std::vector<Tensor> actual = Must(single.Run(build(single)));
    const std::vector<Tensor> expected = Must(exact.Run(build(exact)));
    for (size_t i = 0; i < actual.size(); ++i)
      ASSERT_TRUE(AreClose(ValuesOf(actual[i]), ValuesOf(expected[i]), 1e-6))
          << "seed " << seed << ", result " << i;
  }
}

TEST_P(FloatKernels, MultiplyMatricesOfAwkwardSizes) {
  ExpectAgreement(150, [](Trial& t) -> std::vector<Expr> {
    const int64_t m = t.Pick({1, 2, 5, 7, 13, 50, 270});
    const int64_t k = t.Pick({1, 3, 16, 37, 200, 530});
    const int64_t n = t.Pick({1, 10, 16, 33, 48, 64, 65, 150});
    const auto operand = [&](int64_t rows, int64_t columns, bool flip) {
      Dims shape = {flip ? columns : rows, flip ? rows : columns};
      if (t.Pick({0, 0, 1}) == 1) shape.insert(shape.begin(), 2);
      return t.Operand(shape);
    };
    const bool flip_a = t.Toss();
    const bool flip_b = t.Toss();
    const Expr a = operand(m, k, flip_a);
    const Expr b = operand(k, n, flip_b);
    return {
        t.Finished(Op("BatchMatMulV2", {a, b}, {{"adj_x", flip_a}, {"adj_y", flip_b}}), {m, n})};
  });
}

TEST_P(FloatKernels, ConvolveForwardsAndBackwards) {
  ExpectAgreement(60, [](Trial& t) -> std::vector<Expr> {
    const bool depthwise = t.Toss();
    const Dims image_shape = {t.Pick({1, 3}), t.Pick({5, 8}), t.Pick({6, 9}),
                              t.Pick({1, 3, 20, 101})};
    const Dims filter_shape = {t.Pick({1, 2, 3}), t.Pick({1, 3}), image_shape[3],
                               depthwise ? 1 : t.Pick({4, 32, 70})};
    const int64_t stride = t.Pick({1, 1, 2});
    const NamedAttrs attrs = {{"strides", Dims{1, stride, stride, 1}},
                              {"dilations", Dims{1, t.Pick({1, 2}), 1, 1}},
                              {"padding", std::string(t.Toss() ? "SAME" : "VALID")}};
    const std::string op = depthwise ? "DepthwiseConv2dNative" : "Conv2D";
    const Expr image = t.Input(t.Numbers(image_shape));
    const Expr filter = t.Operand(filter_shape);
    const Dims shape = t.Fetch(Op(op, {image, filter}, attrs)).shape();
    const Expr grad = t.Input(t.Numbers(shape));
    return {t.Finished(Op(op, {image, filter}, attrs), shape),
            Op(op + "BackpropInput", {t.Ints(image_shape), filter, grad}, attrs),
            Op(op + "BackpropFilter", {image, t.Ints(filter_shape), grad}, attrs)};
  });
}

// The sizes are those that take Winograd's way: odd edges, and several bands, blocks and panels.
TEST_P(FloatKernels, ConvolveThreeByThreeInQuads) {
  ExpectAgreement(40, [](Trial& t) -> std::vector<Expr> {
    const bool is_wide = t.Toss();
    const Dims image_shape = {is_wide ? 2 : t.Pick({3, 25}), t.Pick({10, 11}), t.Pick({12, 15}),
                              is_wide ? t.Pick({64, 83, 150}) : t.Pick({16, 21})};
    const Dims filter_shape = {3, 3, image_shape[3], t.Pick({30, 40, is_wide ? 135 : 16})};
    const NamedAttrs attrs = {{"strides", Dims{1, 1, 1, 1}},
                              {"padding", std::string(t.Toss() ? "SAME" : "VALID")}};
    const Expr image = t.Input(t.Numbers(image_shape));
    const Expr filter = t.Operand(filter_shape);
    const Dims shape = t.Fetch(Op("Conv2D", {image, filter}, attrs)).shape();
    const Expr grad = t.Input(t.Numbers(shape));
    return {t.Finished(Op("Conv2D", {image, filter}, attrs), shape),
            Op("Conv2DBackpropInput", {t.Ints(image_shape), filter, grad}, attrs),
            t.Finished(Op("Conv2DBackpropFilter", {image, t.Ints(filter_shape), grad}, attrs),
                       filter_shape)};
  });
}

TEST_P(FloatKernels, PoolAndUnpoolWithTiesAndNaN) {
  ExpectAgreement(60, [](Trial& t) -> std::vector<Expr> {
    const Expr fed =
        t.Input(t.Numbers({t.Pick({1, 4}), t.Pick({4, 7}), t.Pick({5, 6}), t.Pick({1, 17, 101})}));
    const Expr image = t.Pick({0, 0, 1}) == 1 ? Op("Log", {fed}) : fed;
    const NamedAttrs attrs = {{"ksize", Dims{1, t.Pick({1, 2, 3}), t.Pick({2, 3}), 1}},
                              {"strides", Dims{1, t.Pick({1, 2, 3}), t.Pick({1, 2}), 1}},
                              {"padding", std::string(t.Toss() ? "SAME" : "VALID")}};
    const Expr pooled = Op("MaxPool", {image}, attrs);
    const Expr grad =
        Op("MaxPoolGrad", {image, pooled, t.Input(t.Numbers(t.Fetch(pooled).shape()))}, attrs);
    return {pooled, image.edge == fed.edge && t.Toss() ? Op("ReluGrad", {grad, image}) : grad};
  });
}

TEST_P(FloatKernels, AverageWindowsForwardsAndBackwards) {
  ExpectAgreement(60, [](Trial& t) -> std::vector<Expr> {
    const Dims shape = {t.Pick({1, 2}), t.Pick({4, 7}), t.Pick({5, 6}), t.Pick({3, 8, 37})};
    const NamedAttrs attrs = {{"ksize", Dims{1, t.Pick({1, 2, 4}), t.Pick({2, 3}), 1}},
                              {"strides", Dims{1, t.Pick({1, 1, 2}), t.Pick({1, 1, 3}), 1}},
                              {"padding", std::string(t.Toss() ? "SAME" : "VALID")}};
    const Expr pooled = Op("AvgPool", {t.Operand(shape)}, attrs);
    const Expr grad = t.Input(t.Numbers(t.Fetch(pooled).shape()));
    return {pooled, Op("AvgPoolGrad", {t.Ints(shape), grad}, attrs)};
  });
}

}  // namespace
}  // namespace tensorweir::test
