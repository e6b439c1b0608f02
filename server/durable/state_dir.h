#pragma once

#include "server/durable/durable_sessions.h"
#include "server/tenants/tenants.h"

namespace tensorweir {

// The folder of --state_dir, which one server at a time can have open. It has one for each tenant.
class StateDir {
 public:
  // Makes the folder if need be, and brings back each tenant's sessions. `tenants` must outlive it.
  static absl::StatusOr<std::unique_ptr<StateDir>> Open(const std::string& path,
                                                        std::chrono::seconds pause,
                                                        Tenants& tenants);

  // As DurableSessions::Stop, for all tenants.
  absl::Status Stop();

 private:
  explicit StateDir(Descriptor lock) : lock_(std::move(lock)) {}

  const Descriptor lock_;
  std::vector<std::unique_ptr<DurableSessions>> tenants_;
};

}  // namespace tensorweir
