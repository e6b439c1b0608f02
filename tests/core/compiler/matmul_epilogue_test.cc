// What follows a product keeps its meaning when it moves into the product's kernel.
#include <cmath>

#include "tests/support/harness.h"

namespace tensorweir::test {
namespace {

constexpr double kInf = INFINITY;

TEST(Products, AScaleAppliesToTheSumAndNotToTheWeights) {
  Harness h;
  const Expr x = h.Input(Floats({2, 2}, {1, 1, kInf, 1}));
  const Expr weights = Read(h.Variable(Floats({2, 3}, {2, 0x1p-100, 0x1p100, -1, 0, -0x1p100})));
  const Expr scale = h.Variable(Floats({3}, {1, 1, 1}));
  const Expr y = Op("MatMul", {x, weights}) * Read(scale);
  EXPECT_EQ(h.Values(y), (Doubles{1, 0x1p-100, 0, kInf, kInf, kInf}));
  // The plan stays, so it cannot have relied on the scale's first value.
  const Expr extreme = h.builder().Constant(Floats({3}, {kInf, 0x1p-100, 0x1p100}));
  Must(h.Run({}, {Op("AssignVariableOp", {scale, extreme})}));
  EXPECT_EQ(h.Values(y), (Doubles{kInf, 0, 0, kInf, kInf, kInf}));
}

TEST(Products, SumsKeepTheirOrder) {
  Harness h;
  const Expr y =
      Op("MatMul", {h.Input(Floats({2, 1}, {-0x1p30, -0x1p30})), h.Input(Floats({1, 2}, {1, 1}))});
  const auto row = [&](double value) { return h.builder().Constant(Floats({2}, {value, value})); };
  EXPECT_EQ(h.Values(y + row(0x1p30) + row(1)), Doubles(4, 1));
  EXPECT_EQ(h.Values(y + h.Input(Floats({2, 2}, Doubles(4, 0x1p30))) + row(1)), Doubles(4, 1));
  EXPECT_EQ(h.Values((y - row(-0x1p30)) * row(0x1p120) + row(3)), Doubles(4, 3));
}

TEST(Products, ABatchNormWithoutVarianceGivesInfinities) {
  for (const std::string op : {"Conv2D", "DepthwiseConv2dNative"}) {
    Harness h;
    const auto vector = [&](double value) { return Read(h.Variable(Floats({1}, {value}))); };
    const Expr y = Op(
        op,
        {h.Input(Floats({1, 1, 3, 1}, {1, 1, 5})), Read(h.Variable(Floats({1, 2, 1, 1}, {2, -1})))},
        {{"strides", Dims{1, 1, 1, 1}}, {"padding", std::string("VALID")}});
    const Expr normal = Op("FusedBatchNormV3", {y, vector(1), vector(7), vector(0.5), vector(0)},
                           {{"is_training", false}, {"epsilon", 0.0F}});
    EXPECT_EQ(h.Values(normal), (Doubles{kInf, -kInf}));
  }
}

TEST(Products, AConvolutionKeepsItsGeometryWhenABiasFollowsAReshape) {
  for (const Dims& shape : {Dims{3, 2}, Dims{1, 3, 1, 2}, Dims{3, 1, 1, 1, 2}}) {
    Harness h;
    const Expr y = Op("DepthwiseConv2dNative",
                      {h.Input(Floats({1, 1, 4, 2}, {1, 2, 3, 4, 5, 6, 7, 8})),
                       h.builder().Constant(Floats({1, 2, 2, 1}, {1, 10, 100, 1000}))},
                      {{"strides", Dims{1, 1, 1, 1}}, {"padding", std::string("VALID")}});
    const Expr biased =
        Op("Reshape", {y, h.builder().Ints(shape)}) + h.builder().Constant(Floats({2}, {1, 2}));
    EXPECT_EQ(h.Values(biased), (Doubles{302, 4022, 504, 6042, 706, 8062}));
    EXPECT_EQ(h.calls().size(), 1);
  }
}

// The depth takes several blocks, and the residual is free to be written over.
TEST(Products, AResidualIsNotScaled) {
  Harness h;
  const Expr x = h.Input(Floats({2, 1100}, Doubles(2200, 1)));
  const Expr weights = h.builder().Constant(Floats({1100, 2}, Doubles(2200, 1)));
  const Expr residual =
      Op("Cumsum", {h.Input(Floats({2, 2}, {1, 2, 3, 4})), h.builder().Scalar(DType::kInt32, 0)});
  const Expr y = Op("MatMul", {x, weights}) * h.builder().Constant(Floats({2}, {2, 3})) + residual;
  EXPECT_EQ(h.Values(Op("Square", {y})),
            (Doubles{2201.0 * 2201, 3302.0 * 3302, 2204.0 * 2204, 3306.0 * 3306}));
  EXPECT_TRUE(std::ranges::any_of(h.calls(), [](const ir::Call& call) {
    const auto* matmul = std::get_if<ir::MatMul>(&call.primitive);
    return matmul != nullptr && matmul->epilogue.bias && matmul->epilogue.addend;
  }));
}

}  // namespace
}  // namespace tensorweir::test
