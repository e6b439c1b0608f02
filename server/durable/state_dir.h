// The folder of --state_dir, which has a subfolder of durable sessions for each tenant.
#pragma once

#include "server/durable/durable_sessions.h"
#include "server/tenants/tenants.h"

namespace tensorweir {

// Only one server at a time can have the folder open.
class StateDir {
 public:
  // Makes the folder if need be, and restores each tenant's sessions. `tenants` must outlive the
  // result.
  static absl::StatusOr<std::unique_ptr<StateDir>> Open(const std::string& path,
                                                        std::chrono::seconds pause,
                                                        Tenants& tenants);

  // Restores the sessions of a tenant that a reload has added, and keeps them from now on. It does
  // nothing for a tenant that it has already.
  absl::Status Add(Tenant& tenant);

  // Calls DurableSessions::Stop for all tenants, and returns the first failure.
  absl::Status Stop();

 private:
  StateDir(std::string root, Descriptor lock, std::chrono::seconds pause)
      : root_(std::move(root)), lock_(std::move(lock)), pause_(pause) {}

  const std::string root_;
  const Descriptor lock_;
  const std::chrono::seconds pause_;
  std::map<std::string, std::unique_ptr<DurableSessions>> tenants_;
};

}  // namespace tensorweir
