// Takes a job's steps, from where its record says that it is.
#pragma once

#include "server/sessions/job_record.h"
#include "server/sessions/sessions.h"

namespace tensorweir {

// Returns once no step is left, or at the first failure or stop. The session and the record then
// agree, so another call goes on as if there had been no break.
absl::Status RunJob(Sessions& sessions, const std::shared_ptr<OpenSession>& open,
                    JobRecord& record);

// Does `work` while no save can see the session. The work must leave the record and the session in
// step.
absl::Status BetweenSaves(OpenSession& open, const StopToken& stop,
                          absl::FunctionRef<absl::Status()> work);

}  // namespace tensorweir
