#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "core/runtime/session.h"
#include "core/runtime/trainer.h"

namespace tensorweir {

namespace compat {
class CallableOptions;
}

// A session, and what MasterService keeps about one that it opened.
struct OpenSession {
  OpenSession(Evaluators evaluators, CompileOptions options,
              std::shared_ptr<VariableStore> variables)
      : session(std::move(evaluators), options, std::move(variables)) {}

  Session session;
  bool from_master = false;
  std::atomic<bool> closed = false;
  int64_t step_timeout_ms = 0;
  std::mutex version_mutex;
  int64_t graph_version = 0;  // Guarded by version_mutex.
  std::mutex handles_mutex;   // Guards the rest.
  int64_t next_handle = 0;
  std::map<int64_t, std::shared_ptr<const compat::CallableOptions>> callables;
  std::map<std::string, std::shared_ptr<PartialRun>> partial_runs;
  std::map<std::string, std::shared_ptr<const Dataset>> datasets;
};

// The open sessions by name. A closed session lives on until the last run in it ends.
class Sessions {
 public:
  using Map = std::map<std::string, std::shared_ptr<OpenSession>, std::less<>>;

  static constexpr size_t kMaxNameBytes = 256;

  Sessions(Evaluators evaluators, Optimizations optimizations)
      : evaluators_(std::move(evaluators)), optimizations_(optimizations) {}

  const Evaluators& evaluators() const { return evaluators_; }

  // A session that nobody can find until it is added.
  std::shared_ptr<OpenSession> Make(bool allow_soft_placement,
                                    std::shared_ptr<VariableStore> variables) const;
  // Returns the name, which is made up if `name` is empty.
  absl::StatusOr<std::string> Add(std::string name, const std::shared_ptr<OpenSession>& session);

  absl::StatusOr<std::shared_ptr<OpenSession>> Find(std::string_view name) const;
  absl::Status Close(std::string_view name);
  Map List() const;

 private:
  const Evaluators evaluators_;
  const Optimizations optimizations_;
  mutable std::mutex mutex_;
  Map open_;  // Guarded by mutex_.
};

}  // namespace tensorweir
