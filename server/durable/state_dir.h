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

  // Brings back the sessions of a tenant that has come since, and keeps them from now on. It does
  // nothing for any other.
  absl::Status Add(Tenant& tenant);

  // As DurableSessions::Stop, for all tenants.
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
