// What the operator's files say of who may call, read and checked whole.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "base/account.h"

namespace tensorweir {

// The files that say who may call. At most one is named.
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
    Account::Limits account;
  };

  // Without a tenants file there is one tenant, "default", which all that are let in are.
  static absl::StatusOr<Roster> Read(const Callers& callers);

  std::vector<Entry> entries;
  // These give places in `entries`. The first goes by a digest of the token, so that the time of a
  // lookup says nothing about the tokens.
  absl::flat_hash_map<std::string, size_t> by_token;
  absl::flat_hash_map<std::string, size_t> by_certificate;
  std::optional<size_t> anonymous;
};

}  // namespace tensorweir
