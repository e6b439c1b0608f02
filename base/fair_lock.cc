#include "base/fair_lock.h"

namespace tensorweir {

// Cancellation is a flag that nobody signals, so a waiter looks at it this often.
constexpr std::chrono::milliseconds kPollInterval(10);

bool FairLock::TryLock(bool exclusive) {
  const MutexLock lock(mutex_);
  return waiters_.empty() && TakeIfFree(exclusive);
}

absl::Status FairLock::Lock(bool exclusive, const StopToken& stop) {
  MutexLock lock(mutex_);
  if (waiters_.empty() && TakeIfFree(exclusive)) return absl::OkStatus();
  Waiter self{.exclusive = exclusive};
  const auto position = waiters_.insert(waiters_.end(), &self);
  while (!self.wake.wait_for(lock, kPollInterval, [&] { return self.granted; })) {
    if (absl::Status status = stop.Check(); !status.ok()) {
      waiters_.erase(position);
      GrantWaiters();  // Readers may have been waiting only behind this writer.
      return status;
    }
  }
  return absl::OkStatus();
}

void FairLock::Unlock() {
  const MutexLock lock(mutex_);
  --holders_;
  GrantWaiters();
}

bool FairLock::HasWaiters() {
  const MutexLock lock(mutex_);
  return !waiters_.empty();
}

bool FairLock::TakeIfFree(bool exclusive) {
  if (holders_ > 0 && (exclusive || exclusive_)) return false;
  ++holders_;
  exclusive_ = exclusive;
  return true;
}

void FairLock::GrantWaiters() {
  while (!waiters_.empty() && TakeIfFree(waiters_.front()->exclusive)) {
    waiters_.front()->granted = true;
    waiters_.front()->wake.notify_one();
    waiters_.pop_front();
  }
}

}  // namespace tensorweir
