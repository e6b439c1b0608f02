// Runs training steps that take their batches from the graph's own tf.data iterators.
#pragma once

#include "core/training/stepper.h"

namespace tensorweir {

// Returns whether a run of the request may take an element from an iterator.
absl::StatusOr<bool> ReadsIterator(Session& session, const RunRequest& request);

// Runs the target that starts the iterators over, with the step's feeds. An empty name is none.
absl::Status BeginEpoch(const Stepper& stepper, std::string_view initializer,
                        const StopToken& stop);

// Runs a step, and returns the rows of its batch, or 0 if an iterator has ended. A step that fails
// gives its batch back to the iterator.
absl::StatusOr<int64_t> RunIteratedStep(Stepper& stepper, bool with_extras, const StopToken& stop);

// Returns the failure for an epoch that ended before its first step.
absl::Status EmptyEpoch(bool was_initialized);

// Returns the epochs so far. The present one's fraction is judged by the last whole one, if any.
double CountEpochs(int64_t whole_epochs, int64_t batches, int64_t batches_in_last_epoch);

}  // namespace tensorweir
