// Runs whose nodes show their values, for the debugger, for drawings and for checking numerics.
#pragma once

#include "core/runtime/session.h"

namespace tensorweir {

using Watch = decltype(CompileOptions::watch);

// Runs under plans of its own, which show nodes' values as CompileOptions::watch says.
RunResult RunWatched(Session& session, const RunRequest& request, const Watch& watch,
                     const StopToken& caller);

}  // namespace tensorweir
