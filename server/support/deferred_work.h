#pragma once

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "base/stop_token.h"

namespace tensorweir {

// The part of a call that may take long or wait.
using PooledWork = absl::AnyInvocable<absl::Status(StopToken stop)>;

// What a call comes to on a polling thread: an error, a finished reply (null), or more work.
using DeferredWork = absl::StatusOr<PooledWork>;

// For a thread that may wait.
inline absl::Status Finish(DeferredWork progress, const StopToken& stop) {
  return progress.ok() && *progress != nullptr ? (*progress)(stop) : progress.status();
}

}  // namespace tensorweir
