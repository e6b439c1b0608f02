// A server's tenants, and which of them a caller is.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "server/tenants/roster.h"
#include "server/tenants/tenant.h"

namespace tensorweir {

// What a call shows of who made it. Either may be empty.
struct Credentials {
  std::string_view authorization;  // The header's value.
  std::string certificate_name;    // Of a certificate that has been verified.
};

// Any thread may look them up. A tenant lasts as long as this does: one that leaves the roster
// keeps all that it has, though nobody can call as it until it is listed again.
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

  // The tenant that all callers are, or null if they have to be identified.
  Tenant* sole() const { return sole_; }
  absl::StatusOr<Tenant*> Identify(const Credentials& credentials) const;
  // Whether the roster lists it.
  bool Has(std::string_view name) const;
  // For the server's own work. No caller is this one.
  Tenant& system() { return system_; }
  // Also those that are no longer listed.
  std::vector<Tenant*> all();

  // Those whose usage `viewer` may see.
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
  std::vector<Tenant*> listed_ ABSL_GUARDED_BY(mutex_);  // One for each of its entries.
};

}  // namespace tensorweir
