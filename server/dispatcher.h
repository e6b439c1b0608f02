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

// Decides which thread serves each unary call, and knows which calls are still open.
class Dispatcher {
 public:
  // `begin` runs at once, on gRPC's thread, and must not block. `method` must be a literal.
  grpc::ServerUnaryReactor* Serve(grpc::CallbackServerContext* context, std::string_view method,
                                  absl::FunctionRef<Progress()> begin);
  // For a call that is all slow work.
  grpc::ServerUnaryReactor* ServeSlowly(grpc::CallbackServerContext* context,
                                        std::string_view method,
                                        absl::AnyInvocable<absl::Status()> work);

  // Refuses new calls with UNAVAILABLE, and waits for the open ones. False if time ran out.
  bool Drain(std::chrono::seconds timeout);

 private:
  class Call;

  std::atomic<bool> draining_ = false;
  std::mutex mutex_;
  int open_calls_ = 0;  // Guarded by mutex_.
  std::condition_variable drained_;
  RequestThreads threads_;
};

}  // namespace tensorweir
