// Finds where a graph tokenizes texts, so that this can be done before the rest of a run.
#pragma once

#include "core/training/stepper.h"

namespace tensorweir {

// Returns the names of the ids, the mask and the type ids of each EncodeText that the request runs
// on its feeds alone.
absl::StatusOr<std::vector<std::string>> FindTokens(const Graph& graph, const RunRequest& request);

// Returns how many tokens each row has. The stepper's `staged` tensors must be those of FindTokens.
// The result is null if they do not have a row for each row.
absl::StatusOr<Tensor> CountTokens(Stepper& stepper, const StopToken& stop);

}  // namespace tensorweir
