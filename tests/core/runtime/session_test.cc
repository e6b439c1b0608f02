#include <thread>

#include "tests/support/harness.h"

namespace tensorweir::test {
namespace {

using absl::StatusCode;

TEST(Session, AnyTensorCanBeFed) {
  Harness h;
  const Expr shape = h.Ints({2, 1});
  const Expr middle = -h.builder().Op("Placeholder", {}, {{"dtype", DType::kFloat32}});
  const Expr y = Op("Reshape", {middle, shape});
  EXPECT_THAT(h.Run({y}), IsInvalid("(Placeholder): must be fed a float32 tensor"));
  h.Feed(middle, Floats({2}, {1, 2}));
  EXPECT_EQ(h.Fetch(y).shape(), (Dims{2, 1}));
  for (const Dims& fed : {Dims{1, 2}, Dims{1, 1, 2}, Dims{2, 1}}) {
    h.Feed(shape, Tensor::Vector(DType::kInt32, fed));
    EXPECT_EQ(h.Fetch(y).shape(), fed);
  }
}

TEST(Session, PlansAreCachedByShapeUpToALimit) {
  const int usual = std::exchange(limits.plans, 64);
  Harness h;
  limits.plans = usual;
  const Expr x = h.Input(Floats({1}, {1}));
  const Expr y = -x;
  h.Fetch(y);
  h.Feed(x, Floats({1}, {2}));
  EXPECT_EQ(h.Values(y), Doubles{-2});
  EXPECT_EQ(h.calls().size(), 1);
  for (int64_t size = 2; size < 100; ++size) {
    h.Feed(x, Floats({size}, Doubles(size, 1)));
    ASSERT_EQ(h.Values(y), Doubles(size, -1));
  }
  EXPECT_EQ(h.session().ClearCache(), 64);
}

TEST(Variables, AnUnorderedReadComesFirstAndAnOrderedOneAfter) {
  Harness h;
  const Expr v = h.Variable(Floats({}, {1}));
  const Expr add = Op("AssignAddVariableOp", {v, h.Input(Floats({}, {10}))});
  const std::vector<Expr> reads = {Read(v), Read(h.After({add}, v))};
  for (double before : {1, 11, 21}) {
    const std::vector<Tensor> results = Must(h.Run(reads));
    EXPECT_EQ(results[0].AsDouble(), before);
    EXPECT_EQ(results[1].AsDouble(), before + 10);
  }
}

TEST(Variables, AValueThatIsSharedIsNotUpdatedInPlace) {
  Harness h;
  const Expr v = h.Variable(Floats({2}, {1, 2}));
  const Expr w = h.Variable(Floats({2}, {0, 0}));
  const Expr twice = Op("AssignAddVariableOp", {v, Read(v)});
  Must(h.Run({}, {twice}));
  const Tensor held = h.Fetch(Read(v));
  Must(h.Run({}, {twice}));
  Must(h.Run({}, {Op("AssignVariableOp", {w, Read(v)})}));
  Must(h.Run({}, {twice}));
  EXPECT_EQ(ValuesOf(held), (Doubles{2, 4}));
  EXPECT_EQ(h.Values(Read(w)), (Doubles{4, 8}));
  EXPECT_EQ(h.Values(Read(v)), (Doubles{8, 16}));
}

TEST(Variables, APlanFollowsAChangeOfShape) {
  Harness h;
  const Expr v = h.Variable(Floats({1}, {1}));
  const Expr y = -Read(v);
  EXPECT_EQ(h.Values(y), Doubles{-1});
  Must(h.Run({}, {Op("AssignVariableOp", {v, h.Input(Floats({3}, {1, 2, 3}))})}));
  EXPECT_EQ(h.Values(y), (Doubles{-1, -2, -3}));
}

TEST(Variables, ARefusedRunChangesNothing) {
  Harness h;
  const Expr v = h.Variable(Floats({}, {1}));
  const Expr add = Op("AssignAddVariableOp", {v, h.Input(Floats({}, {1}))});
  const Expr unset = Read(h.After({add}, h.builder().Variable(DType::kFloat32, {})));
  EXPECT_THAT(h.Run({unset}), Fails(StatusCode::kFailedPrecondition, "uninitialized"));
  EXPECT_THAT(h.Run({}, {add, Op("AssignVariableOp", {v, h.Ints({1})})}),
              IsInvalid("holds float32"));
  EXPECT_THAT(h.Run({}, {add}, {StopToken::Clock::now()}),
              Fails(StatusCode::kDeadlineExceeded, "deadline"));
  EXPECT_EQ(h.Values(Read(v)), Doubles{1});
}

TEST(Variables, ARunThatFailsMidwayKeepsOnlyTheWritesBeforeTheFailure) {
  Harness h;
  const Expr v = h.Variable(Tensor::Scalar(DType::kInt32, 0));
  const Expr w = h.Variable(Tensor::Scalar(DType::kInt32, 0));
  const Expr one = h.Input(Tensor::Scalar(DType::kInt32, 1));
  const Expr next_w = Read(w) + one;
  const Expr early = Op("AssignAddVariableOp", {v, one});
  const Expr failure = h.After({early}, one) / h.Input(Tensor::Scalar(DType::kInt32, 0));
  const Expr late = Op("AssignVariableOp", {h.After({failure}, w), next_w});
  for (int i = 0; i < 3; ++i) EXPECT_THAT(h.Run({}, {late}), IsInvalid("zero"));
  EXPECT_EQ(h.Values(Read(v)), Doubles{3});
  EXPECT_EQ(h.Values(Read(w)), Doubles{0});
}

TEST(Variables, ReadersNeverSeeHalfAStep) {
  constexpr int64_t kSize = 70000;
  constexpr int kSteps = 150;
  Harness h;
  const Expr ones = h.builder().Constant(Floats({kSize}, Doubles(kSize, 1)));
  const Expr v = h.Variable(Floats({kSize}, Doubles(kSize)));
  const Expr w = h.Variable(Floats({kSize}, Doubles(kSize)));
  const Node* step = h.builder().Group(
      "step", {Op("AssignAddVariableOp", {v, ones}), Op("AssignSubVariableOp", {w, ones})});
  const Expr gap = Op("Max", {Op("Abs", {Read(v) + Read(w)}), h.Ints({0})});
  h.Fetch(gap);
  {
    std::vector<std::jthread> clients;
    for (int i = 0; i < 4; ++i) {
      clients.emplace_back([&, writes = i % 2 == 0] {
        RunRequest request{.fetches = {gap.edge.node->name}};
        if (writes) request.targets = {step->name};
        for (int j = 0; j < kSteps; ++j) ASSERT_EQ(Must(h.session().Run(request))[0].AsDouble(), 0);
      });
    }
  }
  EXPECT_EQ(h.Values(Read(v)), Doubles(kSize, 2 * kSteps));
}

}  // namespace
}  // namespace tensorweir::test
