#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "server/tenants/tenant.h"

namespace tensorweir {

namespace v1 {
class TenantSettings;
}

// What a call shows of who made it. Either may be empty.
struct Credentials {
  std::string_view authorization;  // The header's value.
  std::string certificate_name;    // Of a certificate that has been verified.
};

// The files that say who may call. At most one is named.
struct Callers {
  std::string tenants_file;
  std::string token_file;
};

// A server's tenants. They are fixed at its start, so any thread may look them up.
class Tenants {
 public:
  // Without a tenants file there is one tenant, "default", which all that are let in are.
  static absl::StatusOr<std::unique_ptr<Tenants>> Open(const Callers& callers, int64_t max_requests,
                                                       const Evaluators& evaluators,
                                                       const SessionDefaults& defaults);

  // The tenant that all callers are, or null if they have to be identified.
  Tenant* sole() const { return sole_; }
  absl::StatusOr<Tenant*> Identify(const Credentials& credentials) const;
  bool admits_anybody() const { return sole_ != nullptr || anonymous_ != nullptr; }
  bool Has(std::string_view name) const;
  // For the server's own work. No caller is this one.
  Tenant& house() { return house_; }
  std::deque<Tenant>& all() { return tenants_; }

  // Those whose usage `viewer` may see.
  std::vector<Tenant*> VisibleTo(const Tenant& viewer);
  double SecondsOpen() const;

 private:
  Tenants(const Evaluators& evaluators, const SessionDefaults& defaults)
      : house_({}, Account::OfServer(), evaluators, defaults) {}

  absl::Status AddTokens(const std::string& file, Tenant& tenant);
  absl::Status Add(const v1::TenantSettings& settings, int64_t max_requests,
                   SessionDefaults defaults);

  const StopToken::Clock::time_point opened_ = StopToken::Clock::now();
  Tenant house_;
  std::deque<Tenant> tenants_;
  Tenant* sole_ = nullptr;
  Tenant* anonymous_ = nullptr;
  // By a digest of the token, so that the time of a lookup says nothing about the tokens.
  absl::flat_hash_map<std::string, Tenant*> by_token_;
  absl::flat_hash_map<std::string, Tenant*> by_certificate_;
};

}  // namespace tensorweir
