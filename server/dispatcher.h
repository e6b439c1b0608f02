#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/tensor/stop_token.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/server_callback.h"
#include "server/request_threads.h"

namespace tensorweir {

// The part of a call that may take long or wait.
using SlowWork = absl::AnyInvocable<absl::Status(StopToken stop)>;

// What a call comes to on gRPC's own thread: an error, a finished reply (null), or more work.
using Progress = absl::StatusOr<SlowWork>;

StopToken::Clock::time_point DeadlineOf(const grpc::CallbackServerContext& context);

// Decides which thread serves each call, and knows which calls are still open.
class Dispatcher {
 public:
  // `begin` runs at once, on gRPC's thread, and must not block. `method` must be a literal.
  grpc::ServerUnaryReactor* Serve(grpc::CallbackServerContext* context, std::string_view method,
                                  absl::FunctionRef<Progress()> begin);
  // For a call that is all slow work.
  grpc::ServerUnaryReactor* ServeSlowly(grpc::CallbackServerContext* context,
                                        std::string_view method, SlowWork work);

  // Runs `work` on a thread of its own, and then `finish` with the outcome.
  void ServeStream(std::string_view method, bool may_idle, absl::AnyInvocable<absl::Status()> work,
                   absl::AnyInvocable<void(const grpc::Status&)> finish);
  // Runs `work` as an open call, which a shutdown waits for. UNAVAILABLE once one has begun.
  absl::Status AsOpenCall(absl::FunctionRef<absl::Status()> work);
  const std::atomic<bool>& draining() const { return draining_; }

  // Refuses new calls with UNAVAILABLE, and waits for the open ones. False if time ran out.
  bool Drain(std::chrono::seconds timeout);

 private:
  class Call;

  static constexpr int kMaxUnaryThreads = 256;
  static constexpr int kMaxStreams = 4096;

  void CountCall(int change);

  std::atomic<bool> draining_ = false;
  std::mutex mutex_;
  int open_calls_ = 0;  // Guarded by mutex_.
  std::condition_variable drained_;
  std::atomic<int> streams_ = 0;
  RequestThreads threads_{kMaxUnaryThreads};
  RequestThreads stream_threads_{kMaxStreams};
};

}  // namespace tensorweir
