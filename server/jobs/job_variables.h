// The variables that a job keeps beside its model's: the best weights, and its optimizer's state.
#pragma once

#include "server/sessions/job_record.h"
#include "server/sessions/open_session.h"

namespace tensorweir {

// The callers of these must share the session's `job_steps`.

// Lists in `job` those of the variables that its steps write which are no optimizer's.
void ListTrained(Session& session, std::span<const std::shared_ptr<Variable>> written,
                 state::Job& job);
// Takes the present values of the trained variables for the best. They are shared, and not copied.
absl::Status KeepBest(Session& session, const state::Job& job, const StopToken& stop);
// Gives the trained variables their best values, if any were kept, and forgets those.
absl::Status RestoreBest(Session& session, const state::Job& job, const StopToken& stop);
absl::Status FreeOptimizer(Session& session, const state::Job& job, const StopToken& stop);

}  // namespace tensorweir
