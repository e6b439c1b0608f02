// Shows a job on the terminal.
#pragma once

#include "client/cli/commands.h"
#include "client/cpp/client.h"

namespace tensorweir::cli {

// Shows the progress of a job that has just been started, and then its result, unless it is to be
// `detached`. Fails unless it succeeds. An interrupt leaves the job running.
absl::Status FollowJob(const CommonOptions& common, const client::Client& client,
                       const v1::Job& started, bool detached);

}  // namespace tensorweir::cli
