#include <cmath>

#include "tests/support/harness.h"

namespace tensorweir::test {
namespace {

using testing::ElementsAre;

Doubles NaiveReduce(const std::string& op, const Tensor& x, unsigned mask) {
  std::map<Dims, Doubles> groups;
  for (int64_t i = 0; i < x.size(); ++i) {
    Dims index = Unflatten(i, x.shape());
    for (size_t axis = 0; axis < index.size(); ++axis)
      index[axis] *= (mask >> axis & 1) == 0 ? 1 : 0;
    groups[index].push_back(x.AsDouble(i));
  }
  Doubles results;
  for (const auto& [index, values] : groups) {
    double sum = 0;
    for (double value : values) sum += value;
    results.push_back(op == "Sum"    ? sum
                      : op == "Mean" ? sum / std::ssize(values)
                      : op == "Max"  ? std::ranges::max(values)
                                     : std::ranges::min(values));
  }
  return results;
}

TEST(Reductions, MatchNaiveLoopsOverEverySetOfAxes) {
  std::mt19937 random(7);
  for (const Dims& shape : {Dims{3, 1, 4, 5}, Dims{2, 70, 300}, Dims{3, 20000}}) {
    Harness h;
    const Tensor input = RandomTensor(random, DType::kFloat32, shape);
    const Expr x = h.Input(input);
    for (unsigned mask = 0; mask < 1U << shape.size(); ++mask) {
      Dims axes;
      for (int axis = 0; axis < std::ssize(shape); ++axis) {
        if ((mask >> axis & 1) != 0) axes.push_back(axis - (axis % 2) * std::ssize(shape));
      }
      for (const std::string op : {"Sum", "Mean", "Max", "Min"}) {
        ASSERT_TRUE(
            AreClose(h.Values(Op(op, {x, h.Ints(axes)})), NaiveReduce(op, input, mask), 1e-4))
            << op << ShapeString(shape) << ShapeString(axes);
      }
    }
  }
}

TEST(Reductions, LongSumsStayAccurateWhateverTheThreads) {
  std::vector<Doubles> results;
  for (int threads : {1, 4}) {
    Harness h({}, threads);
    const Expr tenths = Op("Fill", {h.Ints({1 << 21, 2}), h.Input(Floats({}, {0.1}))});
    for (const Dims& axes : {Dims{0, 1}, Dims{0}}) {
      results.push_back(h.Values(Op("Mean", {tenths, h.Ints(axes)})));
      EXPECT_NEAR(results.back()[0], 0.1, 1e-7);
    }
  }
  EXPECT_EQ(results[0], results[2]);
  EXPECT_EQ(results[1], results[3]);
}

TEST(Reductions, OfNothingGiveTheNeutralElement) {
  Harness h;
  const Expr empty = h.Input(Floats({0, 1}, {}));
  const Expr first = h.Ints({0});
  EXPECT_THAT(h.Values(Op("Sum", {empty, first})), ElementsAre(0));
  EXPECT_THAT(h.Values(Op("Prod", {empty, first})), ElementsAre(1));
  EXPECT_THAT(h.Values(Op("Max", {empty, first})), ElementsAre(-INFINITY));
  EXPECT_THAT(h.Values(Op("Mean", {empty, first})), ElementsAre(testing::IsNan()));
  EXPECT_THAT(h.Values(Op("All", {Op("Less", {empty, empty}), first})), ElementsAre(1));
}

TEST(Reductions, AnIntegerMeanDoesNotOverflow) {
  Harness h;
  EXPECT_THAT(
      h.Values(Op("Mean", {h.Input(MakeTensor(DType::kInt8, {3}, {127, 127, 126})), h.Ints({0})})),
      ElementsAre(126));
}

TEST(Reductions, RefuseBadAxes) {
  Harness h;
  const Expr x = h.Input(Floats({2}, {1, 2}));
  EXPECT_THAT(h.Run({Op("Sum", {x, h.Ints({1})})}), IsInvalid("axis 1 is outside [-1, 1)"));
  EXPECT_THAT(h.Run({Op("Sum", {x, h.Ints({0, -1})})}), IsInvalid("twice"));
}

}  // namespace
}  // namespace tensorweir::test
