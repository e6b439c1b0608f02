// Checks the request for a job, and works out what follows from it.
#pragma once

#include "core/training/batches.h"
#include "server/sessions/job_record.h"
#include "server/sessions/sessions.h"

namespace tensorweir {

// A JobSize is how many rows and steps a job has. It follows from the request and the data sets.
// What only the end of an iterator can show is 0.
struct JobSize {
  static absl::StatusOr<JobSize> Of(const v1::StartJobRequest& request,
                                    const JobRecord::Rows& rows);

  int64_t held_out_rows = 0;
  int64_t training_rows = 0;
  int64_t validation_rows = 0;
  Batches::Options batches;
  int64_t batches_per_step = 1;
  int64_t steps_per_epoch = 0;
  int64_t total_steps = 0;
};

// Returns the pass of a job that trains on iterators. Its `columns` are for the validation alone.
v1::TrainRequest IteratedPass(const v1::StartJobRequest& request);
// Returns the pass that validates, in the terms of Train.
v1::TrainRequest ValidationPass(const v1::StartJobRequest& request);

// Returns the record of a job that has yet to take its first step. If the request has an optimizer,
// that is added to the session's graph.
absl::StatusOr<state::Job> PlanJob(OpenSession& open, v1::StartJobRequest request,
                                   const JobRecord::Rows& rows);

}  // namespace tensorweir
