// Refuses a step that several ranks would not compute as one rank does.
#pragma once

#include "core/runtime/stepper.h"

namespace tensorweir {

// The step must have a collective op if it writes, or it would learn from the first rank's rows
// alone. On more than one rank, its losses and what it reports must be means over the rows.
absl::Status CheckDataParallel(Session& session, const StepSpec& step, int64_t batch_size,
                               int ranks);

}  // namespace tensorweir
