#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>

#include "absl/container/flat_hash_set.h"
#include "server/sessions/sessions.h"
#include "server/support/deferred_work.h"
#include "tensorweir/compat/master.pb.h"

namespace tensorweir {

// What MasterService does, with the status codes that TensorFlow's client expects.
class Master {
 public:
  explicit Master(Sessions& sessions) : sessions_(sessions) {}

  absl::Status Handle(compat::CreateSessionRequest& request,
                      compat::CreateSessionResponse& response);
  absl::Status Handle(compat::ExtendSessionRequest& request,
                      compat::ExtendSessionResponse& response);
  absl::Status Handle(const compat::ListDevicesRequest& request,
                      compat::ListDevicesResponse& response);
  absl::Status Handle(const compat::CloseSessionRequest& request,
                      compat::CloseSessionResponse& response);
  absl::Status Handle(const compat::ResetRequest& request, compat::ResetResponse& response);
  absl::Status Handle(const compat::PartialRunSetupRequest& request,
                      compat::PartialRunSetupResponse& response);
  absl::Status Handle(const compat::MakeCallableRequest& request,
                      compat::MakeCallableResponse& response);
  absl::Status Handle(const compat::ReleaseCallableRequest& request,
                      compat::ReleaseCallableResponse& response);
  DeferredWork Begin(compat::RunCallableRequest& request, compat::RunCallableResponse& response);
  DeferredWork Begin(compat::RunStepRequest& request, compat::RunStepResponse& response);

 private:
  static constexpr size_t kRememberedRequests = 10000;

  absl::StatusOr<std::shared_ptr<OpenSession>> Find(std::string_view handle) const;
  DeferredWork BeginStep(compat::RunStepRequest& request, compat::RunStepResponse& response);
  // ABORTED if a recent request had this id.
  absl::Status Remember(int64_t request_id);

  Sessions& sessions_;
  std::mutex mutex_;  // Guards the rest.
  absl::flat_hash_set<int64_t> recent_ids_;
  std::deque<int64_t> ids_by_age_;
};

}  // namespace tensorweir
