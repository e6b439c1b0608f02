// Finds the feed or the node that first brings NaN or an infinity into a run.
#pragma once

#include "core/runtime/session.h"

namespace tensorweir {

// These two fail with OUT_OF_RANGE if a feed, or the node of a call that RunWatched makes, brings
// in a NaN or an infinity.
absl::Status CheckNumerics(const RunRequest& request);
absl::Status CheckNumerics(const HostCall& call);

// Runs the request with both checks.
RunResult RunCheckingNumerics(Session& session, const RunRequest& request, const StopToken& stop);

}  // namespace tensorweir
