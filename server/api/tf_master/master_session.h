// The state that MasterService keeps for a session: its graph's version, callables and partial
// runs.
#pragma once

#include "core/runtime/partial_run.h"
#include "server/sessions/open_session.h"
#include "tensorweir/compat/master.pb.h"

namespace tensorweir {

struct MasterSession final : ProtocolState {
  static MasterSession& Of(OpenSession& open) { return open.protocol_state<MasterSession>(); }

  int64_t step_timeout_ms = 0;  // It is set before anybody can find the session.

  Mutex version_mutex;  // It is held while the graph is extended.
  int64_t graph_version ABSL_GUARDED_BY(version_mutex) = 0;

  Mutex handles_mutex;
  int64_t next_handle ABSL_GUARDED_BY(handles_mutex) = 0;
  std::map<int64_t, std::shared_ptr<const compat::CallableOptions>> callables
      ABSL_GUARDED_BY(handles_mutex);
  std::map<std::string, std::shared_ptr<PartialRun>> partial_runs ABSL_GUARDED_BY(handles_mutex);
};

}  // namespace tensorweir
