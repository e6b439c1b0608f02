// Keeps a served model from holding its weights twice, once as they are and once prepacked.
#pragma once

#include "core/runtime/session.h"

namespace tensorweir {

// Moves the session's large frozen variables to mapped files, whose pages are given up once they
// have been prepacked. Nothing may be running in the session. After a failure the rest stay in
// memory, and the session is as good as before.
absl::Status MapFrozenWeights(Session& session, const StopToken& stop);

}  // namespace tensorweir
