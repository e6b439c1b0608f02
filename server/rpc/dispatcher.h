// Owns the completion queue and its polling threads, and drains the open calls at a shutdown.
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

// A shutdown calls GiveNotice, Drain, EndQueries and Stop, in that order. Any thread may admit and
// count calls.
class Dispatcher {
 public:
  // Starts the polling threads. Pollers explains `busy_poll`.
  void Start(std::unique_ptr<grpc::ServerCompletionQueue> queue,
             std::chrono::microseconds busy_poll);
  grpc::ServerCompletionQueue* queue() const { return queue_.get(); }

  // These count open calls, which a shutdown lets finish, and the calls that may still use the
  // queue, which Stop waits for.
  void CountOpen(int change);
  void CountQueueUser(int change);
  // Fails with UNAVAILABLE once a shutdown has begun.
  absl::Status Admit() const;
  // Runs `work` as an open call, if it is admitted.
  absl::Status AsOpenCall(absl::FunctionRef<absl::Status()> work);

  // Counts a query of a served model as an open call, or returns false if a shutdown has begun. A
  // proxy would pass a refusal on, so such queries are answered until the server hangs up.
  bool AdmitQuery();
  // Returns whether to answer a query that AdmitQuery turned down. If so, EndLate must follow.
  // Otherwise the caller must not answer, and `refuse` is called once the server has hung up.
  bool AdmitLate(std::function<void()> refuse);
  void EndLate();

  // Says that a shutdown is coming. Calls are still admitted.
  void GiveNotice();
  bool has_given_notice() const { return has_given_notice_; }
  // Returns once GiveNotice has been called, or after `timeout`.
  void AwaitNotice(std::chrono::seconds timeout);

  const std::atomic<bool>& draining() const { return draining_; }
  // Admits no more calls, and waits for the open ones. Returns false if time ran out.
  bool Drain(std::chrono::seconds timeout);
  // Admits no more queries, waits for the late ones, and calls `hang_up`. A server that has never
  // had a query skips `hang_up`, and leaves its connections to gRPC's own shutdown.
  void EndQueries(std::chrono::steady_clock::time_point deadline,
                  absl::FunctionRef<void()> hang_up);
  // Ends the polling threads. gRPC's server must have shut down.
  void Stop();

 private:
  enum class Queries : uint8_t { kNone, kAnswered, kHeld, kRefused };

  void Count(int& counter, int change) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::optional<Pollers> pollers_;
  std::atomic<bool> draining_ = false;
  std::atomic<bool> has_given_notice_ = false;
  Mutex mutex_;
  int open_calls_ ABSL_GUARDED_BY(mutex_) = 0;
  int late_calls_ ABSL_GUARDED_BY(mutex_) = 0;
  int queue_users_ ABSL_GUARDED_BY(mutex_) = 0;
  Queries queries_ ABSL_GUARDED_BY(mutex_) = Queries::kNone;
  std::vector<std::function<void()>> held_ ABSL_GUARDED_BY(mutex_);
  std::condition_variable changed_;
};

}  // namespace tensorweir
