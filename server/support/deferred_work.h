// Splits a call into an inline part, on a polling thread, and a pooled part, on a request thread.
#pragma once

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "base/stop_token.h"

namespace tensorweir {

// PooledWork is the part of a call that may take long or wait.
using PooledWork = absl::AnyInvocable<absl::Status(StopToken stop)>;

// The inline part returns an error, null if the reply is finished, or the work that is left.
using DeferredWork = absl::StatusOr<PooledWork>;

// Runs what is left of the call on this thread, which must be one that may wait.
inline absl::Status Finish(DeferredWork work, const StopToken& stop) {
  return work.ok() && *work != nullptr ? (*work)(stop) : work.status();
}

}  // namespace tensorweir
