#include <cmath>

#include "tests/support/harness.h"

namespace tensorweir::test {
namespace {

using testing::ElementsAre;

TEST(Elementwise, UnaryOpsMatchTheStandardLibraryInEveryFloatType) {
  const std::map<std::string, double (*)(double)> ops = {
      {"Neg", [](double x) { return -x; }},
      {"Abs", std::fabs},
      {"Floor", std::floor},
      {"Square", [](double x) { return x * x; }},
      {"Exp", std::exp},
      {"Log", std::log},
      {"Sqrt", std::sqrt},
      {"Rsqrt", [](double x) { return 1 / std::sqrt(x); }},
      {"Reciprocal", [](double x) { return 1 / x; }},
      {"Tanh", std::tanh},
      {"Sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
      {"Relu", [](double x) { return std::max(x, 0.0); }},
      {"Sign", [](double x) { return std::copysign(1.0, x); }},
  };
  std::mt19937 random(6);
  for (const auto& [dtype, tolerance] : {std::pair(DType::kFloat64, 1e-14),
                                         {DType::kFloat32, 1e-6},
                                         {DType::kFloat16, 1e-3},
                                         {DType::kBfloat16, 8e-3}}) {
    Harness h;
    const Tensor input = RandomTensor(random, dtype, {1100});
    const Expr x = h.Input(input);
    for (const auto& [op, function] : ops) {
      Doubles expected = ValuesOf(input);
      std::ranges::transform(expected, expected.begin(), function);
      EXPECT_TRUE(AreClose(h.Values(Op(op, {x})), expected, tolerance)) << op << DTypeName(dtype);
    }
  }
}

TEST(Elementwise, BothSidesBroadcast) {
  Harness h;
  const Expr column = h.Input(Floats({2, 1}, {10, 2}));
  const Expr row = h.Input(Floats({3}, {1, 2, 4}));
  EXPECT_THAT(h.Fetch(column - row).shape(), ElementsAre(2, 3));
  EXPECT_THAT(h.Values(column - row), ElementsAre(9, 8, 6, 1, 0, -2));
  EXPECT_THAT(h.Values(column / row), ElementsAre(10, 5, 2.5, 2, 1, 0.5));
  EXPECT_THAT(h.Values(Op("GreaterEqual", {column, row})), ElementsAre(1, 1, 1, 1, 1, 0));
  EXPECT_THAT(h.Values(Op("SelectV2", {Op("Greater", {column, row}), column, -row})),
              ElementsAre(10, 10, 10, 2, -2, -4));
  EXPECT_THAT(h.Fetch(column + h.Input(Floats({0}, {}))).shape(), ElementsAre(2, 0));
  EXPECT_THAT(h.Run({row + h.Input(Floats({2}, {1, 2}))}),
              IsInvalid("[3] and [2] cannot be broadcast"));
}

TEST(Elementwise, IntegersWrapAndNeverTrap) {
  Harness h;
  const auto ints = [&](const Doubles& values) {
    return h.Input(MakeTensor(DType::kInt32, {2}, values));
  };
  const Expr x = ints({INT32_MIN, -7});
  EXPECT_THAT(h.Values(x / ints({-1, 2})), ElementsAre(INT32_MIN, -3));
  EXPECT_THAT(h.Values(x - ints({1, 1})), ElementsAre(INT32_MAX, -8));
  EXPECT_THAT(h.Run({x / ints({1, 0})}), IsInvalid("divisor at position 1 is zero"));
  EXPECT_THAT(h.Run({x / ScalarLike(x, 0)}), IsInvalid("is zero"));
}

TEST(Cast, IsDefinedForEveryValue) {
  Harness h;
  const Expr x = h.Input(Floats({4}, {-1.9, 0, 1e20, NAN}));
  EXPECT_THAT(h.Values(Op("Cast", {x}, {{"DstT", DType::kInt32}})),
              ElementsAre(-1, 0, INT32_MIN, INT32_MIN));
  EXPECT_THAT(h.Values(Op("Cast", {x}, {{"DstT", DType::kBool}})), ElementsAre(1, 0, 1, 1));
}

}  // namespace
}  // namespace tensorweir::test
