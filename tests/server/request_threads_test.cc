#include "server/support/request_threads.h"

#include <latch>

#include "tests/support/status.h"

namespace tensorweir::test {
namespace {

using absl::StatusCode;

// The system then has only so many threads to give.
RequestThreads::Options WithThreads(int available, bool queues) {
  return {.max_threads = 100, .queues = queues, .start = [available](auto work) mutable {
            if (available-- <= 0) throw std::system_error(EAGAIN, std::generic_category());
            return std::thread(std::move(work));
          }};
}

TEST(RequestThreads, AStreamWhoseThreadCannotStartIsRefused) {
  std::latch release(1);
  RequestThreads threads(WithThreads(1, /*queues=*/false));
  Must(threads.Post([&] { release.wait(); }));
  EXPECT_THAT(threads.Post([] { ADD_FAILURE(); }),
              Fails(StatusCode::kResourceExhausted, "cannot start a thread"));
  release.count_down();
}

TEST(RequestThreads, ACallWhoseThreadCannotStartWaitsForAnotherIfThereIsOne) {
  EXPECT_EQ(RequestThreads(WithThreads(0, /*queues=*/true)).Post([] {}).code(),
            StatusCode::kResourceExhausted);
  int done = 0;
  {
    RequestThreads threads(WithThreads(1, /*queues=*/true));
    for (int i = 0; i < 10; ++i) Must(threads.Post([&] { ++done; }));
  }
  EXPECT_EQ(done, 10);
}

TEST(RequestThreads, AWaitingTaskCanBeWithdrawn) {
  std::latch started(1);
  std::latch release(1);
  RequestThreads threads({.max_threads = 1, .queues = true});
  Must(threads.Post(
      [&] {
        started.count_down();
        release.wait();
      },
      &started));
  Must(threads.Post([] { ADD_FAILURE(); }, &release));
  started.wait();
  EXPECT_EQ(threads.Withdraw(&started), nullptr);
  EXPECT_NE(threads.Withdraw(&release), nullptr);
  release.count_down();
}

TEST(RequestThreads, IdleThreadsEndAndOthersStartLater) {
  RequestThreads threads({.max_threads = 8, .max_idle = std::chrono::milliseconds(1)});
  for (int round = 0; round < 3; ++round) {
    std::latch all(9);
    for (int i = 0; i < 8; ++i) Must(threads.Post([&] { all.arrive_and_wait(); }));
    EXPECT_EQ(threads.thread_count(), 8);
    all.arrive_and_wait();
    while (threads.thread_count() > 0) std::this_thread::yield();
  }
}

}  // namespace
}  // namespace tensorweir::test
