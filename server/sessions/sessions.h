#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "core/batching/batcher.h"
#include "core/runtime/session.h"
#include "core/training/trainer.h"

namespace tensorweir {

namespace compat {
class CallableOptions;
}
class DurableSessions;
class Leader;
class Meter;
struct Model;
struct Publication;

// What a client may choose for one.
struct SessionOptions {
  bool allow_soft_placement = false;
  bool log_device_placement = false;
  std::vector<std::string> evaluators;                        // None means the server's.
  std::shared_ptr<const TemporaryFolder> uploaded = nullptr;  // The files of its model.
  // For a model that is served from a folder: all that it can reach. TensorFlow Serving does not
  // hold feeds to their declared shapes and its clients count on that, so neither does this.
  std::optional<Files> served_from = std::nullopt;
  bool data_parallel = false;
};

// A session, and what MasterService keeps about one that it opened.
struct OpenSession {
  // By the model's name.
  using Publications = std::map<std::string, std::shared_ptr<const Publication>>;

  OpenSession(Evaluators evaluators, CompileOptions compile,
              std::shared_ptr<VariableStore> variables, bool joins_requests)
      : session(std::move(evaluators), std::move(compile), std::move(variables)),
        batches(joins_requests) {}

  Session session;
  SessionOptions options;  // As it was made.
  std::string data_dir;
  const bool batches;
  Batcher batcher{session};
  std::atomic<StopToken::Clock::time_point> crowded_until;  // See run_call.cc.
  std::atomic<bool> pinned = false;
  std::atomic<bool> durable = false;       // Only DurableSessions changes it.
  std::atomic<bool> wants_saving = false;  // Likewise.
  // Guarded by the mutex of its Sessions. Each sweep turns the first into the second.
  bool was_used = true;
  StopToken::Clock::time_point last_used;
  Charge charge;                       // For itself, apart from what it holds.
  std::shared_ptr<const Model> model;  // What it was loaded from, if it was.
  bool from_master = false;
  std::atomic<bool> closed = false;
  int64_t step_timeout_ms = 0;
  std::mutex version_mutex;
  int64_t graph_version = 0;  // Guarded by version_mutex.
  std::mutex handles_mutex;   // Guards the rest.
  std::string save_error;
  int64_t next_handle = 0;
  std::map<int64_t, std::shared_ptr<const compat::CallableOptions>> callables;
  std::map<std::string, std::shared_ptr<PartialRun>> partial_runs;
  std::map<std::string, std::shared_ptr<const Dataset>> datasets;
  Publications published;
};

// What the server's flags and a tenant's terms set for all its sessions.
struct SessionDefaults {
  Optimizations optimizations;
  std::vector<std::string> evaluators;
  std::string data_dir;  // As Files takes it.
  bool batches = true;
  Leader* leader = nullptr;  // Null unless the server is rank 0 of a job.
};

// Gives the system what the process keeps for recycling.
void ReleaseIdleMemory(std::span<const DeviceInfo> devices);

// One tenant's open sessions by name. A closed session lives on until the last run in it ends.
class Sessions {
 public:
  using Map = std::map<std::string, std::shared_ptr<OpenSession>, std::less<>>;

  static constexpr size_t kMaxNameBytes = 256;

  Sessions(Evaluators evaluators, SessionDefaults defaults, Meter& meter)
      : evaluators_(std::move(evaluators)),
        devices_(DevicesOf(evaluators_)),
        defaults_(std::move(defaults)),
        meter_(meter) {}

  const Evaluators& evaluators() const { return evaluators_; }
  const SessionDefaults& defaults() const { return defaults_; }
  // Lowering it closes none.
  void set_max_sessions(int64_t limit) { max_sessions_ = limit; }
  int64_t max_sessions() const { return max_sessions_; }
  Meter& meter() const { return meter_; }
  Files FilesWith(std::shared_ptr<const TemporaryFolder> uploaded) const {
    return Files(defaults_.data_dir, std::move(uploaded));
  }

  // A session that nobody can find until it is added.
  absl::StatusOr<std::shared_ptr<OpenSession>> Make(
      const SessionOptions& options,
      std::shared_ptr<VariableStore> variables = std::make_shared<VariableStore>()) const;
  // Likewise, empty, with the options of another.
  std::shared_ptr<OpenSession> MakeLike(const OpenSession& other) const;
  // Returns the name, which is made up if `name` is empty.
  absl::StatusOr<std::string> Add(std::string name, const std::shared_ptr<OpenSession>& session);
  // The same, and saves it too. After a failure there is no such session.
  absl::StatusOr<std::string> AddDurable(std::string name,
                                         const std::shared_ptr<OpenSession>& session,
                                         const StopToken& stop);

  // How many ranks the session trains on if it is data-parallel, and else 0.
  int RanksOf(const OpenSession& open) const;
  // It steps on all of those. See Leader::MakeStepper.
  std::unique_ptr<Stepper> MakeStepper(const std::shared_ptr<OpenSession>& open,
                                       const StepSpec& spec, bool refreshes) const;

  // Must come before the first call is served. Without it, no session can be durable.
  void KeepDurablesIn(DurableSessions& durables) { durables_ = &durables; }
  absl::Status CheckDurablesAreKept() const;
  absl::Status SetDurable(const std::string& name, bool durable, const StopToken& stop);
  absl::Status SaveIfDurable(OpenSession& open, const StopToken& stop);
  // Another thread does it.
  void SaveSoonIfDurable(OpenSession& open);

  absl::StatusOr<std::shared_ptr<OpenSession>> Find(std::string_view name) const;
  absl::Status Close(std::string_view name);
  Map List() const;
  int64_t size() const;

  // Those of TensorFlow's clients, which as in TensorFlow outlive their sessions.
  std::shared_ptr<VariableStore> SharedVariables();

  // Closes the sessions that are not pinned and have not been used for `limit`, and likewise drops
  // the shared variables. Use is noticed at each call of this. Returns whether it freed anything.
  bool CloseIdle(std::chrono::seconds limit);
  void ReleaseIdleMemory() const { tensorweir::ReleaseIdleMemory(devices_); }

 private:
  const Evaluators evaluators_;
  const std::vector<DeviceInfo> devices_;
  const SessionDefaults defaults_;
  Meter& meter_;
  std::atomic<int64_t> max_sessions_ = INT64_MAX;
  DurableSessions* durables_ = nullptr;
  mutable std::mutex mutex_;  // Guards the rest.
  Map open_;
  std::shared_ptr<VariableStore> shared_variables_;
  StopToken::Clock::time_point shared_last_used_;
};

}  // namespace tensorweir
