// Finds, without running anything, the variables and tables that a request would fail on.
#pragma once

#include "core/runtime/session.h"

namespace tensorweir {

// Returns FAILED_PRECONDITION, with its name, if `nodes` or the functions that they call read a
// variable or a table that has no value and that they do not set themselves. `nodes` are in order
// of id.
absl::Status CheckInitialized(Session& session, std::span<const Node* const> nodes);

}  // namespace tensorweir
