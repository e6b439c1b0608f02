// The main loop of every rank but 0.
#pragma once

#include "server/cluster/exchange.h"
#include "server/sessions/sessions.h"

namespace tensorweir {

// Executes the step commands of rank 0 until the job ends. Fails only if the ranks cannot go on
// together.
absl::Status Follow(Exchange& exchange, const Evaluators& evaluators,
                    const SessionDefaults& defaults);

}  // namespace tensorweir
