#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "base/mutex.h"
#include "core/formats/models/model.h"
#include "server/sessions/sessions.h"
#include "tensorweir/compat/prediction.pb.h"

namespace tensorweir {

// One version of a model. A request holds it to its end, whatever replaces it meanwhile.
struct Servable {
  int64_t version = 0;
  std::shared_ptr<OpenSession> open;
  Signatures signatures;
  Charge charge;  // For the above, if a tenant has published it.
};

// A model at one moment.
struct ServedModel {
  struct Version {
    std::shared_ptr<const Servable> servable;  // Null unless it can be called.
    compat::ModelVersionStatus::State state = compat::ModelVersionStatus::START;
    absl::Status status;  // Why it did not load.
  };

  std::string source;  // As in v1::ServedModel.
  std::map<int64_t, Version> versions;
  std::map<std::string, int64_t> labels;
  // Who may use it, beside its owner. Without a list, all may.
  std::optional<std::set<std::string, std::less<>>> tenants;
  // For one that a session has published.
  std::weak_ptr<OpenSession> publisher = {};
  int64_t published_micros = 0;

  // Null if there is none.
  std::shared_ptr<const Servable> Latest() const;
};

// The models that can be called, by owner and name. A tenant names its own and the server's by
// their names, and another tenant's as NAME@TENANT, so that nobody can take a name from another.
class Models {
 public:
  using Entry = std::shared_ptr<const ServedModel>;

  // The owner of those that are served from folders.
  static constexpr std::string_view kServer = {};

  // NOT_FOUND also for one that `caller` may not use.
  absl::StatusOr<Entry> Find(std::string_view caller, std::string_view name) const;
  absl::StatusOr<std::shared_ptr<const Servable>> Find(std::string_view caller,
                                                       const compat::ModelSpec& spec) const;
  // By the names that `caller` uses.
  std::map<std::string, Entry> List(std::string_view caller) const;

  // Gives `change` the present entry, which may be null, and how many models the owner has. What it
  // returns takes that entry's place, or with null removes it.
  absl::Status Update(std::string_view owner, const std::string& name,
                      absl::FunctionRef<absl::StatusOr<Entry>(const Entry&, int64_t count)> change);

 private:
  using ModelsByName = std::map<std::string, Entry, std::less<>>;

  Entry Lookup(std::string_view caller, std::string_view owner, std::string_view name) const;

  mutable Mutex mutex_;
  std::map<std::string, ModelsByName, std::less<>> by_owner_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir
