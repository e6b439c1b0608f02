#include "base/fair_lock.h"

#include <thread>

#include "tests/support/status.h"

namespace tensorweir::test {
namespace {

// Returns once a writer is queued behind the readers of `lock`.
void AwaitQueuedWriter(FairLock& lock) {
  while (lock.TryLock(/*exclusive=*/false)) {
    lock.Unlock();
    std::this_thread::yield();
  }
}

TEST(FairLock, ReadersShareButDoNotOvertakeAWriter) {
  FairLock lock;
  ASSERT_TRUE(lock.TryLock(/*exclusive=*/false));
  EXPECT_FALSE(lock.TryLock(/*exclusive=*/true));
  int written = 0;
  std::jthread writer([&] {
    Must(lock.Lock(/*exclusive=*/true, {}));
    written = 1;
    lock.Unlock();
  });
  AwaitQueuedWriter(lock);
  lock.Unlock();
  Must(lock.Lock(/*exclusive=*/false, {}));
  EXPECT_EQ(written, 1);
}

TEST(FairLock, AWriterThatGivesUpLetsReadersIn) {
  FairLock lock;
  ASSERT_TRUE(lock.TryLock(/*exclusive=*/false));
  std::atomic<bool> cancelled = false;
  std::jthread writer([&] {
    EXPECT_TRUE(absl::IsCancelled(lock.Lock(/*exclusive=*/true, {.cancelled = &cancelled})));
  });
  AwaitQueuedWriter(lock);
  cancelled = true;
  EXPECT_TRUE(lock.Lock(/*exclusive=*/false, {}).ok());
  EXPECT_TRUE(absl::IsDeadlineExceeded(lock.Lock(/*exclusive=*/true, {StopToken::Clock::now()})));
}

}  // namespace
}  // namespace tensorweir::test
