// Implements TensorFlow's MasterService, with the status codes that its client expects.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>

#include "absl/container/flat_hash_set.h"
#include "base/mutex.h"
#include "server/sessions/sessions.h"
#include "server/support/deferred_work.h"
#include "tensorweir/compat/master.pb.h"

namespace tensorweir {

// A Master serves one tenant, and any thread may use it.
class Master {
 public:
  explicit Master(Sessions& sessions) : sessions_(sessions) {}

  absl::Status CreateSession(compat::CreateSessionRequest& request,
                             compat::CreateSessionResponse& response);
  absl::Status ExtendSession(compat::ExtendSessionRequest& request,
                             compat::ExtendSessionResponse& response);
  absl::Status ListDevices(const compat::ListDevicesRequest& request,
                           compat::ListDevicesResponse& response);
  absl::Status CloseSession(const compat::CloseSessionRequest& request,
                            compat::CloseSessionResponse& response);
  absl::Status Reset(const compat::ResetRequest& request, compat::ResetResponse& response);
  absl::Status PartialRunSetup(const compat::PartialRunSetupRequest& request,
                               compat::PartialRunSetupResponse& response);
  absl::Status MakeCallable(const compat::MakeCallableRequest& request,
                            compat::MakeCallableResponse& response);
  absl::Status ReleaseCallable(const compat::ReleaseCallableRequest& request,
                               compat::ReleaseCallableResponse& response);
  DeferredWork RunCallable(compat::RunCallableRequest& request,
                           compat::RunCallableResponse& response);
  DeferredWork RunStep(compat::RunStepRequest& request, compat::RunStepResponse& response);

 private:
  static constexpr size_t kRememberedRequests = 10000;

  absl::StatusOr<std::shared_ptr<OpenSession>> Find(std::string_view handle) const;
  DeferredWork BeginStep(compat::RunStepRequest& request, compat::RunStepResponse& response);
  // Records the id, and fails with ABORTED if a recent request had it too.
  absl::Status Remember(int64_t request_id);

  Sessions& sessions_;
  Mutex mutex_;
  absl::flat_hash_set<int64_t> recent_ids_ ABSL_GUARDED_BY(mutex_);
  std::deque<int64_t> ids_by_age_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir
