#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/mutex.h"
#include "grpcpp/completion_queue.h"
#include "server/rpc/pollers.h"

namespace tensorweir {

// The threads that poll for calls, and the count of those that are still open.
class Dispatcher {
 public:
  // Starts the polling threads. Pollers explains `busy_poll`.
  void Start(std::unique_ptr<grpc::ServerCompletionQueue> queue,
             std::chrono::microseconds busy_poll);
  grpc::ServerCompletionQueue* queue() const { return queue_.get(); }

  // A shutdown lets open calls finish. The queue lasts until no call is left that may use it.
  void CountOpen(int change) { Count(open_calls_, change); }
  void CountQueueUser(int change) { Count(queue_users_, change); }
  // UNAVAILABLE once a shutdown has begun.
  absl::Status Admit() const;
  // Runs `work` as an open call, if it is admitted.
  absl::Status AsOpenCall(absl::FunctionRef<absl::Status()> work);

  // A proxy would pass a refusal on, so queries of models are answered until the server hangs up.
  // This counts one as open, unless a shutdown has begun.
  bool AdmitQuery();
  // For one that came after that. If it is admitted, EndLate must follow. Otherwise it must not be
  // answered, and `refuse` is called once nobody can hear.
  bool AdmitLate(std::function<void()> refuse);
  void EndLate() { Count(late_calls_, -1); }

  // Says that a shutdown is coming. Calls are still admitted.
  void GiveNotice();
  bool has_given_notice() const { return has_given_notice_; }
  // Returns then, or after `timeout`.
  void AwaitNotice(std::chrono::seconds timeout);

  const std::atomic<bool>& draining() const { return draining_; }
  // Admits no more calls, and waits for the open ones. False if time ran out.
  bool Drain(std::chrono::seconds timeout);
  // After that: admits no more queries, waits for those admitted, and calls `hang_up`. A server
  // that has had none is left to gRPC's own goodbye.
  void EndQueries(std::chrono::steady_clock::time_point deadline,
                  absl::FunctionRef<void()> hang_up);
  // Ends the polling threads. gRPC's server must have shut down.
  void Stop();

 private:
  void Count(int& counter, int change);

  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::optional<Pollers> pollers_;
  std::atomic<bool> draining_ = false;
  std::atomic<bool> has_given_notice_ = false;
  Mutex mutex_;
  int open_calls_ ABSL_GUARDED_BY(mutex_) = 0;
  int late_calls_ ABSL_GUARDED_BY(mutex_) = 0;
  int queue_users_ ABSL_GUARDED_BY(mutex_) = 0;
  enum class Queries : uint8_t {
    kNone,
    kAnswered,
    kHeld,
    kRefused
  } queries_ ABSL_GUARDED_BY(mutex_) = Queries::kNone;
  std::vector<std::function<void()>> held_ ABSL_GUARDED_BY(mutex_);
  std::condition_variable changed_;
};

}  // namespace tensorweir
