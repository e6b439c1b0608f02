#include <future>

#include "core/runtime/partial_run.h"
#include "tests/support/script.h"

namespace tensorweir::test {

namespace {

using absl::StatusCode;
using namespace std::chrono_literals;

class ControlFlow : public testing::TestWithParam<bool> {
 protected:
  static Optimizations Passes() { return GetParam() ? Optimizations() : Optimizations::None(); }
  static StopToken Soon() { return {.deadline = StopToken::Clock::now() + 30ms}; }
};
INSTANTIATE_TEST_SUITE_P(Optimized, ControlFlow, testing::Bool());

TEST_P(ControlFlow, AnUntakenBranchIsDeadEvenIfInvalid) {
  Script s(R"(
      p = Placeholder() dtype={type: DT_BOOL}
      fork = Switch(6, p)
      good = Neg(fork:1)
      bad = Reshape(fork, 7)
      join = Merge(bad, good)
      trigger = ControlTrigger(^bad)
      after = Identity(1, ^trigger))",
           Passes());
  const Script::Feeds yes = {{"p", Bool(true)}};
  EXPECT_EQ(s.Values("join", yes), Doubles{-6});
  EXPECT_EQ(s.Values("join:1", yes), Doubles{1});
  EXPECT_EQ(s.Values("after", yes), Doubles{1});
  Must(s.Run({}, yes, {"bad"}));
  EXPECT_THAT(s.Run({"fork"}, yes), IsInvalid("branch that was not taken"));
  EXPECT_THAT(s.Run({"join"}, {{"p", Bool(false)}}), IsInvalid("node 'bad'"));
}

// Doubles a variable n times, reading it through a plain Enter of its Identity.
constexpr char kFrame[] = R"(
    n = Placeholder() dtype={type: DT_INT32}
    v = VariableV2() dtype={type: DT_INT32} shape={shape {}}
    init = Assign(v, 1)
    read = Identity(v)
    start = Enter(0) frame_name={s: "f"}
    one = Enter(1) frame_name={s: "f"} is_constant={b: true}
    limit = Enter(n) frame_name={s: "f"} is_constant={b: true}
    value = Enter(read) frame_name={s: "f"} is_constant={b: true}
    ref = RefEnter(v) frame_name={s: "f"} is_constant={b: true}
    i = Merge(start, next)
    differs = NotEqual(i, limit)
    cond = LoopCond(differs)
    fork = Switch(i, cond)
    taken = Identity(fork:1)
    double = AssignAdd(ref, value, ^taken)
    step = AddV2(taken, one, ^double)
    next = NextIteration(step)
    done = Exit(fork)
    mixed = AddV2(step, n))";

TEST_P(ControlFlow, AFrameRepeatsAndSeesItsOwnWrites) {
  Script s(kFrame, Passes());
  Must(s.Run({"init"}));
  EXPECT_EQ(s.Values("done", {{"n", Int(5)}}), Doubles{5});
  EXPECT_EQ(s.Values("done", {{"n", Int(0)}}), Doubles{0});
  EXPECT_EQ(s.Values("v"), Doubles{32});
  EXPECT_THAT(s.Run({"step"}, {{"n", Int(1)}}), IsInvalid("inside a loop"));
  EXPECT_THAT(s.Run({"mixed"}, {{"n", Int(1)}}), IsInvalid("different loop frames"));
  EXPECT_THAT(s.Run({"done"}, {{"n", Int(-1)}}, {}, Soon()),
              Fails(StatusCode::kDeadlineExceeded, ""));
}

constexpr char kFunctions[] = R"(
    def base(n: INT32) -> (one: INT32)
      one = Identity(1)
    end
    def recur(n: INT32) -> (product: INT32)
      less = Sub(n, 1)
      rest = factorial(less)
      product = Mul(n, rest)
    end
    def factorial(n: INT32) -> (result: INT32)
      result = If(n, n) Tout={list {type: DT_INT32}} then_branch={func {name: "recur"}} else_branch={func {name: "base"}}
    end
    def lacking(n: INT32) -> (y: INT32)
      y = Frobnicate(n)
    end
    n = Placeholder() dtype={type: DT_INT32}
    fed = factorial(n)
    folded = factorial(6)
    chosen = Case(n, 4) Tout={list {type: DT_INT32}} branches={list {func {name: "lacking"} func {name: "factorial"}}})";

TEST_P(ControlFlow, FunctionsRecurseUpToALimit) {
  Script s(kFunctions, Passes());
  EXPECT_EQ(s.Values("fed", {{"n", Int(5)}}), Doubles{120});
  EXPECT_EQ(s.Values("folded"), Doubles{720});
  EXPECT_THAT(s.Run({"fed"}, {{"n", Int(-1)}}),
              Fails(StatusCode::kResourceExhausted, "nest only 500 deep"));
}

TEST_P(ControlFlow, AMissingOpFailsOnlyTheBranchThatHasIt) {
  Script s(kFunctions, Passes());
  EXPECT_EQ(s.Values("chosen", {{"n", Int(-3)}}), Doubles{24});
  EXPECT_THAT(s.Run({"chosen"}, {{"n", Int(0)}}), Fails(StatusCode::kUnimplemented, "Frobnicate"));
}

TEST_P(ControlFlow, LoopStateMayGrow) {
  Script s(R"(
      def short(x: INT32) -> (below: BOOL)
        size = Size(x)
        below = Less(size, 5)
      end
      def grow(x: INT32) -> (longer: INT32)
        more = AddV2(x, 1)
        longer = ConcatV2(x, more, 0)
      end
      seed = Pack(0)
      loop = While(seed) cond={func {name: "short"}} body={func {name: "grow"}})",
           Passes());
  EXPECT_EQ(s.Values("loop"), (Doubles{0, 1, 1, 2, 1, 2, 2, 3}));
}

TEST_P(ControlFlow, ALoopThatWaitsOnAVariableLetsAnotherRunSetIt) {
  Script s(R"(
      def unset(v: RESOURCE) -> (waiting: BOOL)
        value = ReadVariableOp(v) dtype={type: DT_INT32}
        waiting = Equal(value, 0)
      end
      def idle(v: RESOURCE) -> (v: RESOURCE)
      end
      v = VarHandleOp() dtype={type: DT_INT32}
      clear = AssignVariableOp(v, 0)
      set = AssignVariableOp(v, 1)
      loop = While(v) cond={func {name: "unset"}} body={func {name: "idle"}})",
           Passes());
  Must(s.Run({}, {}, {"clear"}));
  std::atomic<bool> cancelled = false;
  auto waiter = std::async(std::launch::async,
                           [&] { return s.Run({}, {}, {"loop"}, {.cancelled = &cancelled}); });
  EXPECT_EQ(waiter.wait_for(20ms), std::future_status::timeout);
  cancelled = true;
  EXPECT_THAT(waiter.get(), Fails(StatusCode::kCancelled, ""));
  waiter = std::async(std::launch::async, [&] { return s.Run({}, {}, {"loop"}); });
  EXPECT_EQ(waiter.wait_for(20ms), std::future_status::timeout);
  Must(s.Run({}, {}, {"set"}));
  Must(waiter.get());
}

TEST(PartialRun, ComputesEachNodeOnceAndTakesEachFeedOnce) {
  Script s(R"(
      a = Placeholder() dtype={type: DT_DOUBLE}
      b = Placeholder() dtype={type: DT_DOUBLE}
      shape = Shape(a)
      noise = RandomUniform(shape) dtype={type: DT_DOUBLE}
      first = AddV2(a, noise)
      second = Mul(first, b))");
  const auto partial = Must(PartialRun::Begin(s.session(), {{{"a"}, {"b"}}, {"first", "second"}}));
  const double first = Must(partial->RunPart({{{"a", Real(1)}}, {"first"}}, {}))[0].AsDouble();
  EXPECT_THAT(partial->RunPart({{{"a", Real(1)}}, {"second"}}, {}), IsInvalid("has been used"));
  EXPECT_EQ(Must(partial->RunPart({{{"b", Real(2)}}, {"second"}}, {}))[0].AsDouble(), 2 * first);
  EXPECT_TRUE(partial->IsFinished());
}

}  // namespace

}  // namespace tensorweir::test
