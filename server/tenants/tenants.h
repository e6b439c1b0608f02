// Holds a server's tenants, and identifies the tenant of a caller.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "server/tenants/roster.h"
#include "server/tenants/tenant.h"

namespace tensorweir {

// Credentials say who made a call. Either field may be empty.
struct Credentials {
  std::string_view authorization;  // This is the value of the header.
  std::string certificate_name;    // This is the common name of a verified client certificate.
};

// Any thread may look up tenants. A tenant lasts as long as this object does: one that leaves the
// roster keeps all that it has, though nobody can call as it until it is listed again.
class Tenants {
 public:
  Tenants(Callers callers, int64_t max_requests, const Evaluators& evaluators,
          const SessionDefaults& defaults)
      : callers_(std::move(callers)),
        max_requests_(max_requests),
        system_("", Account::OfServer(), evaluators, defaults) {}

  // Puts a roster in force. Before that, `prepare` is given each of its tenants, and a failure
  // leaves the last roster in force. One thread at a time may call this.
  absl::Status Enroll(Roster roster, absl::FunctionRef<absl::Status(Tenant&)> prepare);

  // Returns the tenant that all callers belong to, or null if callers have to be identified.
  Tenant* sole() const { return sole_; }
  absl::StatusOr<Tenant*> Identify(const Credentials& credentials) const;
  // Returns whether the roster lists the tenant.
  bool Has(std::string_view name) const;
  // Returns the system tenant, which does the server's own work. No caller is identified as it.
  Tenant& system() { return system_; }
  // Returns all tenants but the system's, including those that are no longer listed.
  std::vector<Tenant*> all();

  // Returns the tenants whose usage `viewer` may see.
  std::vector<Tenant*> VisibleTo(const Tenant& viewer);
  double SecondsOpen() const;

 private:
  absl::StatusOr<Tenant*> FindOrAdd(const Roster::Entry& entry);
  void Amend(Tenant& tenant, const Roster::Entry& entry) const;

  const Callers callers_;
  const int64_t max_requests_;
  const StopToken::Clock::time_point opened_ = StopToken::Clock::now();
  Tenant system_;
  std::atomic<Tenant*> sole_ = nullptr;
  mutable Mutex mutex_;
  std::deque<Tenant> tenants_ ABSL_GUARDED_BY(mutex_);
  Roster roster_ ABSL_GUARDED_BY(mutex_);
  // This has the tenant of each entry in `roster_`.
  std::vector<Tenant*> listed_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir
