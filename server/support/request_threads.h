#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"

namespace tensorweir {

// Threads for requests that take long or wait for locks. A blocked request must not hold up the
// others, so a thread is started whenever none is idle, up to a limit past which requests queue.
class RequestThreads {
 public:
  explicit RequestThreads(size_t max_threads) : max_threads_(max_threads) {}

  // Finishes the tasks that were posted.
  ~RequestThreads();

  void Post(absl::AnyInvocable<void()> task);

 private:
  void Work();

  const size_t max_threads_;
  std::mutex mutex_;  // Guards the rest.
  std::deque<absl::AnyInvocable<void()>> tasks_;
  // The last to go idle is woken first, since its memory is likeliest to be in the caches.
  std::vector<std::condition_variable*> idle_;
  std::vector<std::thread> threads_;
  bool stopping_ = false;
};

}  // namespace tensorweir
