// The threads that read the sockets and run the events of a gRPC completion queue.
#pragma once

#include <chrono>
#include <condition_variable>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "base/mutex.h"
#include "grpcpp/completion_queue.h"

namespace tensorweir {

// Each tag on the completion queue points to an Event. It is told whether the operation succeeded,
// and must not block.
using Event = absl::AnyInvocable<void(bool ok)>;

// Threads that poll together wake each other several times for each call. So one thread, the
// leader, polls alone until it can hardly keep up, and only then do the others assist.
class Pollers {
 public:
  // While calls follow each other within `busy_poll`, the first thread watches for the next and
  // does not sleep, since waking takes longer than a small step. It does so only if `is_idle`,
  // which says that no call needs the processor.
  Pollers(grpc::CompletionQueue& queue, std::chrono::microseconds busy_poll,
          absl::AnyInvocable<bool()> is_idle);
  // Shuts the queue down, and runs its last events.
  ~Pollers();

 private:
  // This is the clock of gRPC's deadlines. If it jumps, the number of threads is off for a moment.
  using Clock = std::chrono::system_clock;

  void Lead();
  void Assist();
  // Does CompletionQueue::Next for the leader, after busy polling if calls have been coming soon.
  bool Await(void*& tag, bool& ok);

  grpc::CompletionQueue& queue_;
  const std::chrono::microseconds busy_poll_;
  // Only the leader uses the next three.
  absl::AnyInvocable<bool()> is_idle_;
  bool came_soon_ = false;  // This says whether the last idle wait ended within busy_poll_.
  std::chrono::nanoseconds watched_{};  // This is the time spent in polls that found nothing.
  Mutex mutex_;
  Clock::time_point crowded_until_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::condition_variable changed_;
  std::vector<std::thread> threads_;
};

}  // namespace tensorweir
