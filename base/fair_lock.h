// A fair reader-writer lock, whose waits can be cancelled.
#pragma once

#include <condition_variable>
#include <list>

#include "base/mutex.h"
#include "base/stop_token.h"

namespace tensorweir {

// The lock is granted in order of arrival, so that neither a stream of readers nor one of writers
// starves the other. A wait can be given up, and any thread may unlock.
class FairLock {
 public:
  // Succeeds only if there is no need to wait.
  bool TryLock(bool exclusive);
  absl::Status Lock(bool exclusive, const StopToken& stop);
  void Unlock();
  bool HasWaiters();

 private:
  struct Waiter {
    bool exclusive;
    bool granted = false;
    std::condition_variable wake;
  };

  bool TakeIfFree(bool exclusive) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void GrantWaiters() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Mutex mutex_;
  int holders_ ABSL_GUARDED_BY(mutex_) = 0;
  bool exclusive_ ABSL_GUARDED_BY(mutex_) = false;
  std::list<Waiter*> waiters_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir
