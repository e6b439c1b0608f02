// Tells what the loss of a device has taken from a session.
#pragma once

#include "server/sessions/open_session.h"

namespace tensorweir {

// Returns whether a device that worked at the start no longer does.
bool HasLostDevice(const Evaluators& evaluators);
// Returns how many of the session's devices are out of use.
int64_t CountFaultyDevices(const OpenSession& open);
// Returns whether a variable of the session, or of a snapshot that it has published, is on one.
bool HasLostValues(OpenSession& open);

}  // namespace tensorweir
