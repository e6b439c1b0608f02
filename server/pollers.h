#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "grpcpp/completion_queue.h"

namespace tensorweir {

// What each tag on the completion queue points to. It is told whether the operation succeeded, and
// must not block.
using Event = absl::AnyInvocable<void(bool ok)>;

// The threads that read the sockets and run the events of a queue. Threads that poll together wake
// each other several times for each call, so one polls alone until it can hardly keep up.
class Pollers {
 public:
  explicit Pollers(grpc::CompletionQueue& queue);
  // Shuts the queue down, and runs its last events.
  ~Pollers();

 private:
  // The clock of gRPC's deadlines. If it is set, the number of threads is off for a moment.
  using Clock = std::chrono::system_clock;

  void Lead();
  void Assist();

  grpc::CompletionQueue& queue_;
  std::mutex mutex_;  // Guards the next two.
  Clock::time_point crowded_until_;
  bool stopping_ = false;
  std::condition_variable changed_;
  std::vector<std::thread> threads_;
};

}  // namespace tensorweir
