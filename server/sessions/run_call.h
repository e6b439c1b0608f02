// Runs a request for a call of any protocol: inline, in a batch, or on a request thread.
#pragma once

#include <memory>

#include "core/runtime/partial_run.h"
#include "server/sessions/sessions.h"
#include "server/support/deferred_work.h"

namespace tensorweir {

// Encodes a run's result, and returns the call's status.
using RunReply = absl::AnyInvocable<absl::Status(const RunResult&)>;

// Charges the result to the call's reply, and returns it. Returns an error instead if it is too
// large for one reply or for the tenant's quota.
RunResult Deliverable(RunResult result);

// Runs a short, compiled request inline, which saves waking another thread, and returns any other
// as pooled work. A `timeout_ms` above zero tightens the call's deadline. With `partial`, the
// request is a part of that run. `meter` is that of the calling tenant. If the request may join a
// batch, `*batch_size` is set before `reply` is called: to the number of requests that its run
// served, or to zero if another request's run served it.
DeferredWork BeginRun(Meter& meter, std::shared_ptr<OpenSession> open, RunRequest request,
                      int64_t timeout_ms, RunReply reply,
                      std::shared_ptr<PartialRun> partial = nullptr, int64_t* batch_size = nullptr);

}  // namespace tensorweir
