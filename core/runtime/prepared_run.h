// A run that has its plan and its variables' locks, and has yet to execute.
#pragma once

#include <memory>
#include <optional>

#include "core/compiler/ir/environment.h"
#include "core/runtime/device_leases.h"
#include "core/runtime/plan_cache.h"
#include "core/runtime/run_request.h"
#include "core/runtime/variable_locks.h"

namespace tensorweir {

class Session;

// Only a Session makes one, and must outlive it. The plan has compiled without an error, and the
// variables stay locked until this is destroyed. It is executed at most once.
class PreparedRun {
 public:
  const Plan& plan() const { return *plan_; }
  const VariableLocks& locks() const { return locks_; }

  // `request` must be the one that was prepared.
  RunResult Execute(const RunRequest& request, const StopToken& stop);
  // Does the same for the result of TryPrepare, unless it would have to wait for a device.
  std::optional<RunResult> TryExecute(const RunRequest& request);
  // Executes a plan that is not a request's. It moves from the arguments.
  absl::Status Execute(std::span<Value> arguments, std::span<Value> results, const StopToken& stop,
                       RunTrace* trace = nullptr);

 private:
  friend class Session;

  PreparedRun(Session& session, const CompileOptions& options)
      : session_(session), options_(options) {}

  RunResult ExecuteWith(DeviceLeases& leases, const RunRequest& request, const StopToken& stop);
  absl::Status ExecuteWith(DeviceLeases& leases, std::span<Value> arguments,
                           std::span<Value> results, const StopToken& stop, RunTrace* trace);

  Session& session_;
  const CompileOptions& options_;
  std::shared_ptr<const Plan> plan_;
  VariableLocks locks_;
};

// Returns the request's feeds as a plan takes them.
absl::InlinedVector<Value, 4> ArgumentsOf(const RunRequest& request);
// Moves the first of `results`, which are the request's fetches, into its reply.
RunResult TakeFetches(const RunRequest& request, std::span<Value> results);

}  // namespace tensorweir
