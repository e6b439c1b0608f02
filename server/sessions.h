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
struct Model;

// A session, and what MasterService keeps about one that it opened.
struct OpenSession {
  OpenSession(Evaluators evaluators, CompileOptions options,
              std::shared_ptr<VariableStore> variables)
      : session(std::move(evaluators), std::move(options), std::move(variables)) {}

  Session session;
  std::shared_ptr<const Model> model;  // What it was loaded from, if it was.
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

// What the server's flags set for all sessions.
struct SessionDefaults {
  Optimizations optimizations;
  std::vector<std::string> evaluators;
  std::string data_dir;  // As Files takes it.
};

// What a client may choose for one.
struct SessionOptions {
  bool allow_soft_placement = false;
  bool log_device_placement = false;
  std::vector<std::string> evaluators;                        // None means the server's.
  std::shared_ptr<const TemporaryFolder> uploaded = nullptr;  // The files of its model.
};

// The open sessions by name. A closed session lives on until the last run in it ends.
class Sessions {
 public:
  using Map = std::map<std::string, std::shared_ptr<OpenSession>, std::less<>>;

  static constexpr size_t kMaxNameBytes = 256;

  Sessions(Evaluators evaluators, SessionDefaults defaults)
      : evaluators_(std::move(evaluators)),
        devices_(DevicesOf(evaluators_)),
        defaults_(std::move(defaults)) {}

  const Evaluators& evaluators() const { return evaluators_; }
  Files FilesWith(std::shared_ptr<const TemporaryFolder> uploaded) const {
    return Files(defaults_.data_dir, std::move(uploaded));
  }

  // A session that nobody can find until it is added.
  absl::StatusOr<std::shared_ptr<OpenSession>> Make(
      const SessionOptions& options,
      std::shared_ptr<VariableStore> variables = std::make_shared<VariableStore>()) const;
  // Returns the name, which is made up if `name` is empty.
  absl::StatusOr<std::string> Add(std::string name, const std::shared_ptr<OpenSession>& session);

  absl::StatusOr<std::shared_ptr<OpenSession>> Find(std::string_view name) const;
  absl::Status Close(std::string_view name);
  Map List() const;

 private:
  const Evaluators evaluators_;
  const std::vector<DeviceInfo> devices_;
  const SessionDefaults defaults_;
  mutable std::mutex mutex_;
  Map open_;  // Guarded by mutex_.
};

}  // namespace tensorweir
