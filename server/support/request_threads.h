// A pool of threads for the requests that take long or wait for locks.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "base/mutex.h"

namespace tensorweir {

// A blocked request must not hold up the others, so a thread is started whenever none is idle. A
// thread ends once it has been idle for a while.
class RequestThreads {
 public:
  using Task = absl::AnyInvocable<void()>;

  struct Options {
    size_t max_threads;
    // This says whether a task may wait for a busy thread when no other can be started. A stream
    // must not, since those before it may never end.
    bool queues = false;
    std::chrono::milliseconds max_idle = std::chrono::seconds(2);
    // This starts a thread, and throws std::system_error if the system has no thread to give.
    std::function<std::thread(Task)> start = [](Task work) { return std::thread(std::move(work)); };
  };

  explicit RequestThreads(Options options) : options_(std::move(options)) {}
  // Finishes the tasks that were posted.
  ~RequestThreads();

  // Queues the task, which Withdraw can find by `tag`. Fails with RESOURCE_EXHAUSTED, and drops the
  // task, if no thread would run it.
  absl::Status Post(Task task, const void* tag = nullptr);
  // Takes back the task with this tag. Returns null if a thread has it already.
  Task Withdraw(const void* tag);
  size_t thread_count() const;

 private:
  using Threads = std::list<std::thread>;
  struct Posted {
    Task task;
    const void* tag;
  };

  absl::Status StartThread() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Work(Threads::iterator self);

  const Options options_;
  mutable Mutex mutex_;
  std::deque<Posted> tasks_ ABSL_GUARDED_BY(mutex_);
  // The last to go idle is woken first, since its memory is likeliest to be in the caches. That
  // also lets the others end.
  std::vector<std::condition_variable*> idle_ ABSL_GUARDED_BY(mutex_);
  Threads threads_ ABSL_GUARDED_BY(mutex_);
  // A thread cannot join itself, so the next one to end does that.
  std::thread last_ended_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::condition_variable ended_;
};

}  // namespace tensorweir
