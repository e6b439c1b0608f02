#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

constexpr int64_t kSide = 80;

// Each adds tanh(w w) to x, `n` times. The second swaps w for x on the third time round.
constexpr char kLoops[] = R"(
    def more(i: INT32, n: INT32, w: FLOAT, x: FLOAT) -> (go: BOOL)
      go = Less(i, n)
    end
    def turn(i: INT32, n: INT32, w: FLOAT, x: FLOAT) -> (j: INT32, m: INT32, same: FLOAT, next: FLOAT)
      j = AddV2(i, 1)
      m = Identity(n)
      same = Identity(w)
      square = MatMul(w, w)
      step = Tanh(square)
      next = AddV2(x, step)
    end
    def first(a: FLOAT, b: FLOAT) -> (y: FLOAT)
      y = Identity(a)
    end
    def second(a: FLOAT, b: FLOAT) -> (y: FLOAT)
      y = Identity(b)
    end
    def swap(i: INT32, n: INT32, w: FLOAT, x: FLOAT) -> (j: INT32, m: INT32, other: FLOAT, next: FLOAT)
      j = AddV2(i, 1)
      m = Identity(n)
      now = Equal(i, 2)
      other = If(now, x, w) then_branch={func {name: "first"}} else_branch={func {name: "second"}} Tout={list {type: DT_FLOAT}}
      square = MatMul(w, w)
      step = Tanh(square)
      next = AddV2(x, step)
    end
    def project(i: INT32, n: INT32, w: FLOAT, x: FLOAT) -> (j: INT32, m: INT32, same: FLOAT, next: FLOAT)
      j = AddV2(i, 1)
      m = Identity(n)
      same = Identity(w)
      product = MatMul(x, w) transpose_b={b: true}
      next = Tanh(product)
    end
    n = Placeholder() dtype={type: DT_INT32}
    w = Placeholder() dtype={type: DT_FLOAT}
    x = Placeholder() dtype={type: DT_FLOAT}
    steady = While(0, n, w, x) cond={func {name: "more"}} body={func {name: "turn"}}
    swapped = While(0, n, w, x) cond={func {name: "more"}} body={func {name: "swap"}}
    recurrent = While(0, n, w, x) cond={func {name: "more"}} body={func {name: "project"}})";

Script::Feeds FeedsFor(int trips, std::mt19937& random) {
  const auto matrix = [&] {
    return RandomTensor(random, DType::kFloat32, {kSide, kSide}, -0.2, 0.2);
  };
  return {{"n", Int(trips)}, {"w", matrix()}, {"x", matrix()}};
}

TEST(Hoisting, NeverChangesAResult) {
  Script optimized(kLoops);
  Script plain(kLoops, Optimizations::None());
  std::mt19937 random(1);
  for (const int trips : {7, 0, 1, 2, 3, 7}) {
    const Script::Feeds feeds = FeedsFor(trips, random);
    for (const char* fetch : {"steady:3", "swapped:3", "recurrent:3"}) {
      EXPECT_TRUE(AreClose(optimized.Values(fetch, feeds), plain.Values(fetch, feeds), 1e-5))
          << fetch << " " << trips;
    }
  }
}

TEST(Hoisting, LeavesOnlyWhatChangesInTheLoop) {
  Script s(kLoops);
  std::mt19937 random(2);
  const auto count = [&](const char* fetch, std::string_view kind) {
    RunTrace trace;
    Must(s.Run({fetch}, FeedsFor(30, random), {}, {}, &trace));
    return std::ranges::count(trace.steps, kind, &RunTrace::Step::kind);
  };
  // The second iteration is the first to know what is invariant.
  EXPECT_EQ(count("steady:3", "MatMul"), 2);
  EXPECT_EQ(count("recurrent:3", "MatMul"), 30);
  EXPECT_EQ(count("recurrent:3", "Pack"), 1);
}

TEST(Hoisting, FollowsAVariableThatAnOuterLoopWrites) {
  const char* const text = R"(
    def more(i: INT32, n: INT32, v: RESOURCE, x: FLOAT) -> (go: BOOL)
      go = Less(i, n)
    end
    def inner(i: INT32, n: INT32, v: RESOURCE, x: FLOAT) -> (j: INT32, m: INT32, same: RESOURCE, next: FLOAT)
      j = AddV2(i, 1)
      m = Identity(n)
      same = Identity(v)
      w = ReadVariableOp(v) dtype={type: DT_FLOAT}
      step = Tanh(w)
      next = AddV2(x, step)
    end
    def outer(i: INT32, n: INT32, v: RESOURCE, x: FLOAT) -> (j: INT32, m: INT32, same: RESOURCE, next: FLOAT)
      j = AddV2(i, 1)
      m = Identity(n)
      same = Identity(v)
      loop = While(0, n, v, x) cond={func {name: "more"}} body={func {name: "inner"}}
      write = AssignSubVariableOp(v, loop:3)
      next = Identity(loop:3, ^write)
    end
    n = Placeholder() dtype={type: DT_INT32}
    w = Placeholder() dtype={type: DT_FLOAT}
    x = Placeholder() dtype={type: DT_FLOAT}
    v = VarHandleOp() dtype={type: DT_FLOAT} shape={shape {unknown_rank: true}}
    start = AssignVariableOp(v, w)
    y = While(0, n, v, x, ^start) cond={func {name: "more"}} body={func {name: "outer"}})";
  std::mt19937 random(3);
  const Script::Feeds feeds = FeedsFor(4, random);
  EXPECT_TRUE(AreClose(Script(text).Values("y:3", feeds),
                       Script(text, Optimizations::None()).Values("y:3", feeds), 1e-5));
}

}  // namespace
}  // namespace tensorweir::test
