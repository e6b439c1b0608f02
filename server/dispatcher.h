#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "grpcpp/completion_queue.h"
#include "server/pollers.h"

namespace tensorweir {

// The threads that poll for calls, and the count of those that are still open.
class Dispatcher {
 public:
  // Starts the polling threads.
  void Start(std::unique_ptr<grpc::ServerCompletionQueue> queue);
  grpc::ServerCompletionQueue* queue() const { return queue_.get(); }

  // A shutdown lets open calls finish. The queue lasts until no call is left that may use it.
  void CountOpen(int change) { Count(open_calls_, change); }
  void CountQueueUser(int change) { Count(queue_users_, change); }
  // UNAVAILABLE once a shutdown has begun.
  absl::Status Admit() const;
  // Runs `work` as an open call, if it is admitted.
  absl::Status AsOpenCall(absl::FunctionRef<absl::Status()> work);

  const std::atomic<bool>& draining() const { return draining_; }
  // Returns when a shutdown begins, or after `timeout`.
  void AwaitDraining(std::chrono::seconds timeout);
  // Admits no more calls, and waits for the open ones. False if time ran out.
  bool Drain(std::chrono::seconds timeout);
  // Ends the polling threads. gRPC's server must have shut down.
  void Stop();

 private:
  void Count(int& counter, int change);

  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::optional<Pollers> pollers_;
  std::atomic<bool> draining_ = false;
  std::mutex mutex_;  // Guards the two counts, and changes to draining_.
  int open_calls_ = 0;
  int queue_users_ = 0;
  std::condition_variable changed_;
};

}  // namespace tensorweir
