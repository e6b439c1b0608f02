// Many threads in one session, each doing what some client does.
#include <latch>
#include <thread>

#include "core/batching/batcher.h"
#include "core/storage/snapshot/contents.h"
#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

// Each step adds one to all of `a` and `b`, so a consistent view finds no gap between them.
constexpr char kGraph[] = R"(
    def always(i: INT32) -> (yes: BOOL)
      yes = Equal(i, i)
    end
    def next(i: INT32) -> (j: INT32)
      j = AddV2(i, 1)
    end
    dims = Pack(100000)
    zeros = Fill(dims, 0.0)
    ones = Fill(dims, 1.0)
    a = VarHandleOp() dtype={type: DT_DOUBLE} shape={shape {dim {size: 100000}}}
    b = VarHandleOp() dtype={type: DT_DOUBLE} shape={shape {dim {size: 100000}}}
    clear_a = AssignVariableOp(a, zeros)
    clear_b = AssignVariableOp(b, zeros)
    add_a = AssignAddVariableOp(a, ones)
    add_b = AssignAddVariableOp(b, ones)
    read_a = ReadVariableOp(a) dtype={type: DT_DOUBLE}
    read_b = ReadVariableOp(b) dtype={type: DT_DOUBLE}
    gaps = SquaredDifference(read_a, read_b)
    gap = Sum(gaps, 0)
    x = Placeholder() dtype={type: DT_DOUBLE}
    doubled = AddV2(x, x)
    y = AddV2(doubled, gap)
    n = Placeholder() dtype={type: DT_INT32}
    endless = While(n) cond={func {name: "always"}} body={func {name: "next"}})";

TEST(Stress, ClientsThatTrainServeExtendCancelAndSaveAllGetRightAnswers) {
  constexpr int kRounds = 100;
  constexpr int kThreadsOfAKind = 2;
  Script s(kGraph);
  Must(s.Run({}, {}, {"clear_a", "clear_b"}));
  Batcher batcher(s.session());
  const std::function<void(int)> kinds[] = {
      [&](int) { EXPECT_TRUE(s.Run({}, {}, {"add_a", "add_b"}).ok()); },
      [&](int round) {
        const int rows = 1 + round % 3;
        const RunRequest request{
            {{"x", MakeTensor(DType::kFloat64, {rows, 1}, Doubles(rows, round))}}, {"y"}};
        EXPECT_EQ(ValuesOf(Must(batcher.Run(request, {}, [](int64_t) {}))[0]),
                  Doubles(rows, 2 * round));
      },
      [&](int round) {
        const std::string name = absl::StrCat("more", round);
        ImportScript(absl::StrCat(name, " = Sub(y, doubled)"), s.session().graph());
        EXPECT_EQ(s.Values(name, {{"x", Real(round)}}), Doubles{0});
        if (round % 8 == 0) s.session().ClearCache();
      },
      [&](int round) {
        std::atomic<bool> cancelled = false;
        const std::jthread canceller([&] { cancelled = true; });
        EXPECT_THAT(s.Run({"endless", "gap"}, {{"n", Int(round)}}, {}, {.cancelled = &cancelled}),
                    Fails(absl::StatusCode::kCancelled, "cancelled"));
      },
      [&](int) {
        const GraphEdit still(s.session().graph());
        Contents contents = Must(TakeContents(s.session(), "", {}));
        EXPECT_TRUE(contents.tensors["a"].bytes() == contents.tensors["b"].bytes());
        EXPECT_EQ(s.session().stats().variables.count, 2);
      }};

  // Two tenants, so that they take turns at the device.
  Account* const accounts[kThreadsOfAKind] = {&Account::Open({}), &Account::Open({.weight = 2})};
  std::latch start(std::ssize(kinds) * kThreadsOfAKind);
  std::vector<std::jthread> threads;
  for (const auto& work : kinds) {
    for (int i = 0; i < kThreadsOfAKind; ++i) {
      threads.emplace_back([&, i] {
        const Account::Scope payer(*accounts[i]);
        start.arrive_and_wait();
        for (int round = 0; round < kRounds; ++round) work(round * kThreadsOfAKind + i);
      });
    }
  }
  threads.clear();
  EXPECT_EQ(s.Values("read_b"), Doubles(100000, kRounds * kThreadsOfAKind));
}

}  // namespace
}  // namespace tensorweir::test
