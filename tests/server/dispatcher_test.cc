#include "server/rpc/dispatcher.h"

#include "tests/support/status.h"

namespace tensorweir::test {
namespace {

using namespace std::chrono_literals;

TEST(Dispatcher, ADrainWaitsForOpenCallsAndRefusesNewOnes) {
  Dispatcher dispatcher;
  dispatcher.GiveNotice();
  Must(dispatcher.AsOpenCall([&] {
    EXPECT_FALSE(dispatcher.Drain(0s));
    return absl::OkStatus();
  }));
  EXPECT_TRUE(dispatcher.Drain(0s));
  EXPECT_THAT(dispatcher.AsOpenCall([] { return absl::InternalError("it ran"); }),
              Fails(absl::StatusCode::kUnavailable, "shutting down"));
}

TEST(Dispatcher, ALateQueryIsAnsweredOrElseRefusedOnlyAfterTheHangUp) {
  Dispatcher dispatcher;
  std::vector<std::string> events;
  const auto refuse = [&] { events.emplace_back("refused"); };
  EXPECT_TRUE(dispatcher.Drain(0s));
  EXPECT_FALSE(dispatcher.AdmitQuery());
  EXPECT_TRUE(dispatcher.AdmitLate(refuse));
  dispatcher.EndLate();
  dispatcher.EndQueries(std::chrono::steady_clock::now(), [&] {
    EXPECT_FALSE(dispatcher.AdmitLate(refuse));
    events.emplace_back("hung up");
  });
  EXPECT_THAT(events, testing::ElementsAre("hung up", "refused"));
}

}  // namespace
}  // namespace tensorweir::test
