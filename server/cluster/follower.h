#pragma once

#include "server/cluster/exchange.h"
#include "server/sessions/sessions.h"

namespace tensorweir {

// All that a rank other than 0 does: it takes the steps that it is ordered to, until the job ends.
// It fails only if the ranks cannot go on together.
absl::Status Follow(Exchange& exchange, const Evaluators& evaluators,
                    const SessionDefaults& defaults);

}  // namespace tensorweir
