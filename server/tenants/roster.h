// Reads and validates the operator's list of who may call.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "base/account.h"

namespace tensorweir {

// These files say who may call. At most one is named.
struct Callers {
  std::string tenants_file;
  std::string token_file;
};

struct Roster {
  struct Entry {
    std::string name;
    bool is_admin = false;
    std::optional<int64_t> max_requests;
    int64_t max_sessions = INT64_MAX;
    int64_t max_jobs = 0;
    Account::Limits account;
  };

  // Reads the roster. Without a tenants file, all admitted callers are one tenant, "default".
  static absl::StatusOr<Roster> Read(const Callers& callers);

  std::vector<Entry> entries;
  // These three hold indices into `entries`. The first is keyed by a digest of the token, so that
  // the time of a lookup says nothing about the tokens.
  absl::flat_hash_map<std::string, size_t> by_token;
  absl::flat_hash_map<std::string, size_t> by_certificate;
  std::optional<size_t> anonymous;
};

}  // namespace tensorweir
