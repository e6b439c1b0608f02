// Decides whether several ranks would compute a step as one rank does.
#pragma once

#include "core/training/stepper.h"

namespace tensorweir {

// Returns whether the ranks may split the step's rows among them. They may not if its losses and
// what it reports cannot be shown to be means over the rows, and one rank must then take them all.
// A step is refused if it sums over the rows, or if it writes without a collective op and so would
// learn from the first rank's rows alone.
absl::StatusOr<bool> CanSplitRows(Session& session, const StepSpec& step, int64_t batch_size,
                                  int ranks);

}  // namespace tensorweir
