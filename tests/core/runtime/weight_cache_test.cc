#include "core/compiler/ir/weight_cache.h"

#include <thread>

#include "core/runtime/session.h"
#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

constexpr char kModel[] = R"(
    w = VarHandleOp() dtype={type: DT_FLOAT}
    x = Placeholder() dtype={type: DT_FLOAT}
    weights = ReadVariableOp(w) dtype={type: DT_FLOAT}
    y = MatMul(x, weights)
)";

std::shared_ptr<Variable> WeightsOf(Script& script) {
  return script.session().state().FindVariable(*Must(script.session().graph().FindNode("w")));
}

TEST(WeightCache, VariablesThatHoldOneBufferShareItsPackedCopy) {
  constexpr int64_t kSide = 512;
  constexpr int64_t kBytes = kSide * kSide * 4;
  Account& account = Account::Open({});
  const Account::Scope payer(account);
  const Script::Feeds row = {{"x", Floats({1, kSide}, Doubles(kSide, 1))}};
  const auto filled = [&](double value) {
    return Floats({kSide, kSide}, Doubles(kSide * kSide, value));
  };
  Script original(kModel);
  Script snapshot(kModel);
  const Tensor ones = filled(1);
  for (Script* script : {&original, &snapshot}) WeightsOf(*script)->Assign(ones);
  const int64_t unpacked = account.used(Quota::kHost);
  for (Script* script : {&original, &snapshot})
    EXPECT_EQ(script->Values("y", row), Doubles(kSide, kSide));
  EXPECT_EQ((account.used(Quota::kHost) - unpacked) / kBytes, 1);

  WeightsOf(original)->Assign(filled(2));
  EXPECT_EQ(original.Values("y", row), Doubles(kSide, 2 * kSide));
  EXPECT_EQ(snapshot.Values("y", row), Doubles(kSide, kSide));
}

TEST(WeightCache, ARunThatWaitsForAnothersPackingCanBeStopped) {
  const auto cache = WeightCache::For({.leaves = "awaited"}, {});
  const auto never = []() -> absl::StatusOr<Tensor> { return absl::InternalError("made twice"); };
  const auto compute = [&]() -> absl::StatusOr<Tensor> {
    const StopToken soon{.deadline = StopToken::Clock::now() + std::chrono::milliseconds(20)};
    EXPECT_EQ(cache->Get({}, never, soon).status().code(), absl::StatusCode::kDeadlineExceeded);
    return Floats({}, {7});
  };
  Must(cache->Get({}, compute, {}));
  EXPECT_EQ(ValuesOf(Must(cache->Get({}, never, {}))), Doubles{7});
}

// Stands for a cache's callers, and counts the compressions.
class CompressingCache : public testing::Test {
 protected:
  static constexpr int kVotes = WeightCache::kVotesToCompress;

  Tensor Get(bool votes_for) {
    const auto compute = []() -> absl::StatusOr<Tensor> { return Floats({}, {7}); };
    const auto compress = [&](Tensor& value) {
      ++compressions_;
      return during_compression_(value);
    };
    return Must(votes_for ? cache_.Get({}, compute, {}, compress) : cache_.Get({}, compute, {}));
  }
  void Repeat(int count, bool votes_for) {
    for (int i = 0; i < count; ++i) Get(votes_for);
  }

  WeightCache cache_{{.leaves = "compressed"}};
  int compressions_ = 0;
  std::function<absl::Status(Tensor&)> during_compression_ = [](Tensor&) {
    return absl::OkStatus();
  };
};

TEST_F(CompressingCache, CompressesOnceAndOnlyForAMajority) {
  for (int i = 0; i < 3; ++i) {
    Repeat(kVotes - 1, true);
    Repeat(2 * kVotes, false);
  }
  Repeat(kVotes - 1, true);
  EXPECT_EQ(compressions_, 0);
  Get(true);
  EXPECT_EQ(compressions_, 1);
  Repeat(3 * kVotes, true);
  EXPECT_EQ(compressions_, 1);
}

TEST_F(CompressingCache, WaitsUntilNobodyHoldsTheValue) {
  Tensor held = Get(false);
  Repeat(3 * kVotes, true);
  EXPECT_EQ(compressions_, 0);
  held = {};
  Get(true);
  EXPECT_EQ(compressions_, 1);
}

TEST_F(CompressingCache, KeepsTheValueAndTriesAgainAfterAFailure) {
  during_compression_ = [](Tensor&) { return absl::ResourceExhaustedError("no scratch memory"); };
  Get(false);
  Repeat(kVotes, true);
  EXPECT_EQ(compressions_, 1);
  EXPECT_EQ(ValuesOf(Get(true)), Doubles{7});
  Repeat(kVotes - 1, true);
  EXPECT_EQ(compressions_, 2);
}

TEST_F(CompressingCache, GivesNobodyAValueThatIsBeingCompressed) {
  during_compression_ = [&](Tensor&) {
    const auto never = []() -> absl::StatusOr<Tensor> { return absl::InternalError("made twice"); };
    const StopToken soon{.deadline = StopToken::Clock::now() + std::chrono::milliseconds(20)};
    EXPECT_EQ(cache_.Get({}, never, soon).status().code(), absl::StatusCode::kDeadlineExceeded);
    return absl::OkStatus();
  };
  Repeat(kVotes + 1, true);
  EXPECT_EQ(compressions_, 1);
}

TEST(WeightCache, RunsAtOnceGetTheSameBitsWhileLargeWeightsAreCompressed) {
  constexpr int64_t kDepth = 1024;
  constexpr int64_t kColumns = 16 << 10;
  std::mt19937 random(0);
  Script script(kModel);
  WeightsOf(script)->Assign(RandomTensor(random, DType::kFloat32, {kDepth, kColumns}));
  const auto request = [&](int64_t rows) {
    return RunRequest{.feeds = {{"x", RandomTensor(random, DType::kFloat32, {rows, kDepth})}},
                      .fetches = {"y"}};
  };
  const auto repeat = [&](const RunRequest& run, int count) {
    return std::jthread([&script, run, count, first = Must(script.session().Run(run))[0]] {
      for (int i = 0; i < count; ++i)
        EXPECT_TRUE(Must(script.session().Run(run))[0].bytes() == first.bytes());
    });
  };
  const RunRequest many = request(20);
  const Tensor before = Must(script.session().Run(many))[0];
  {
    const std::jthread threads[] = {repeat(request(1), 30), repeat(request(3), 30),
                                    repeat(many, 4)};
  }
  repeat(request(1), 2 * WeightCache::kVotesToCompress).join();
  EXPECT_TRUE(Must(script.session().Run(many))[0].bytes() == before.bytes());
}

}  // namespace
}  // namespace tensorweir::test
