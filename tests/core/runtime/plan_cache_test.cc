#include "core/runtime/plan_cache.h"

#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

PlanKey Key(int64_t number) {
  PlanKey key;
  key.Add(number);
  return key;
}

absl::StatusOr<PlanCache::SharedPlan> Add(PlanCache& cache, int64_t number, int64_t bytes) {
  const auto compile = [&]() -> absl::StatusOr<Plan> { return Plan{.bytes = bytes}; };
  return cache.FindOrCompile(Key(number), nullptr, compile, {});
}

TEST(PlanCache, AnAccountsCachesShareAQuarterOfItsMemory) {
  Account& account = Account::Open({.host_bytes = 4 * 3500});
  PlanCache idle(100, account);
  PlanCache busy(100, account);
  for (int i : {0, 1}) Must(Add(idle, i, 1000));
  Must(Add(busy, 0, 1000));
  EXPECT_NE(idle.Find(Key(0)), nullptr);
  Must(Add(busy, 1, 1000));
  EXPECT_EQ(idle.Find(Key(1)), nullptr);
  for (int i = 2; i < 10; ++i) Must(Add(busy, i, 1000));
  EXPECT_EQ(idle.size(), 0);
  EXPECT_EQ(busy.size(), 3);
  EXPECT_GE(account.used(Quota::kHost), 3000);
  busy.Clear();
  EXPECT_EQ(account.used(Quota::kHost), 0);
}

TEST(PlanCache, ALargePlanIsKeptAloneUnlessItPassesTheQuota) {
  PlanCache cache(100, Account::Open({.host_bytes = 10'000}));
  Must(Add(cache, 0, 100));
  Must(Add(cache, 1, 9000));
  EXPECT_EQ(cache.size(), 1);
  EXPECT_THAT(Add(cache, 2, 11'000), Fails(absl::StatusCode::kResourceExhausted, "plan"));
}

TEST(PlanCache, CallersShareOneCompilation) {
  PlanCache cache(10, Account::Open({}));
  std::atomic<int> compilations = 0;
  const auto compile = [&]() -> absl::StatusOr<Plan> {
    ++compilations;
    const StopToken expired{.deadline = StopToken::Clock::now()};
    const auto never = []() -> absl::StatusOr<Plan> {
      return absl::InternalError("compiled twice");
    };
    EXPECT_EQ(cache.FindOrCompile(Key(0), nullptr, never, expired).status().code(),
              absl::StatusCode::kDeadlineExceeded);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return Plan();
  };
  {
    std::vector<std::jthread> callers;
    for (int i = 0; i < 8; ++i)
      callers.emplace_back([&] { Must(cache.FindOrCompile(Key(0), nullptr, compile, {})); });
  }
  EXPECT_EQ(compilations, 1);
}

TEST(PlanCache, ASessionKeepsThousandsOfSmallPlans) {
  Script script("x = Placeholder() dtype={type: DT_FLOAT}\ny = Neg(x)");
  for (int round = 0; round < 2; ++round) {
    for (int size = 1; size <= 2000; ++size)
      Must(script.Run({"y"}, {{"x", Floats({size}, Doubles(size))}}));
  }
  EXPECT_EQ(script.session().stats().cache_misses, 2000);
}

}  // namespace
}  // namespace tensorweir::test
