// Makes, finds, closes and expires one tenant's open sessions.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/mutex.h"
#include "server/sessions/session_keeper.h"
#include "server/sessions/stepper_factory.h"

namespace tensorweir {

class Meter;

// The server's flags and a tenant's settings choose these for all of its sessions.
struct SessionDefaults {
  Optimizations optimizations;
  std::vector<std::string> evaluators;
  std::string data_dir;  // This is a canonical path, as Files takes for its root.
  bool batches = true;
  Precision precision = Precision::kFloat32;
  StepperFactory* cluster = nullptr;  // It is null unless the server is rank 0 of a job.
};

// Returns to the operating system, and to the devices, the blocks that are kept for reuse.
void ReleaseIdleMemory(std::span<const DeviceInfo> devices);

// Sessions holds one tenant's open sessions by name, and any thread may use it. A closed session
// lives on until the last run in it ends.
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
  // Sets the quota of sessions. Lowering it closes none.
  void set_max_sessions(int64_t limit) { max_sessions_ = limit; }
  int64_t max_sessions() const { return max_sessions_; }
  Meter& meter() const { return meter_; }
  Files FilesWith(std::shared_ptr<const TemporaryFolder> uploaded) const {
    return Files(defaults_.data_dir, std::move(uploaded));
  }

  // Makes a session that nobody can find until it is added.
  absl::StatusOr<std::shared_ptr<OpenSession>> Make(
      const SessionOptions& options,
      std::shared_ptr<VariableStore> variables = std::make_shared<VariableStore>()) const;
  // Makes an empty session with the options of `other`. Nobody can find it until it is added.
  std::shared_ptr<OpenSession> MakeLike(const OpenSession& other) const;
  // Adds the session and returns its name, which is generated if `name` is empty.
  absl::StatusOr<std::string> Add(std::string name, const std::shared_ptr<OpenSession>& session);
  // Adds the session as Add does, and saves it. After a failure there is no such session.
  absl::StatusOr<std::string> AddDurable(std::string name,
                                         const std::shared_ptr<OpenSession>& session,
                                         const StopToken& stop);

  // Returns how many ranks the session trains on, or 0 if it is not data-parallel.
  int RanksOf(const OpenSession& open) const;
  // Makes a stepper that runs on all of the session's ranks. StepperFactory explains `refreshes`.
  std::unique_ptr<Stepper> MakeStepper(const std::shared_ptr<OpenSession>& open,
                                       const StepSpec& spec, bool refreshes) const;

  // Sets the keeper, without which no session can be durable. This must be done before the first
  // call is served.
  void KeepDurablesIn(SessionKeeper& durables) { durables_ = &durables; }
  bool keeps_durables() const { return durables_ != nullptr; }
  absl::Status CheckDurablesAreKept() const;
  absl::Status SetDurable(const std::string& name, bool durable, const StopToken& stop);
  absl::Status SaveIfDurable(OpenSession& open, const StopToken& stop);
  // Asks another thread to save the session, and does not wait.
  void SaveSoonIfDurable(OpenSession& open);
  // SessionKeeper::Recover explains this.
  std::vector<std::shared_ptr<OpenSession>> RecoverDurables();
  // Puts `next` in the place of `open`, and returns true, unless that has been closed.
  bool Replace(std::string_view name, OpenSession& open, std::shared_ptr<OpenSession> next);

  absl::StatusOr<std::shared_ptr<OpenSession>> Find(std::string_view name);
  // `hand_over` is called with a durable session once it is closed. It returns the session that
  // holds the published models from then on, or null if there are none.
  using HandOver =
      absl::FunctionRef<std::shared_ptr<OpenSession>(const std::shared_ptr<OpenSession>&)>;
  absl::Status Close(
      std::string_view name, HandOver hand_over = [](const auto&) { return nullptr; });
  Map List() const;
  Named<OpenSession>::Map ModelHolders() const;
  int64_t size() const;
  // Counts the calls of Find so far.
  int64_t lookups() const { return lookups_.load(std::memory_order_relaxed); }
  // Names the sessions that hold the most memory, and that no call is using or has found since
  // there were so many `lookups`. Returns "" if there are none.
  std::string DescribeLargestIdle(int64_t lookups) const;

  // Returns the variables that TensorFlow's clients share. As in TensorFlow, they outlive sessions.
  std::shared_ptr<VariableStore> SharedVariables();

  // Closes the sessions that are not pinned and have not been used for `limit`, and drops the
  // shared variables on the same terms. A use is timed only at the next call of this function.
  // Returns whether it freed anything.
  bool CloseIdle(std::chrono::seconds limit);
  void ReleaseIdleMemory() const { tensorweir::ReleaseIdleMemory(devices_); }

 private:
  struct Entry {
    std::shared_ptr<OpenSession> open;
    Charge charge;  // This pays for the session itself, apart from what it holds.
    // Find sets `was_used`, and each CloseIdle turns that into a new `last_used`.
    bool was_used = true;
    StopToken::Clock::time_point last_used = {};
    int64_t last_lookup = 0;
  };

  const Evaluators evaluators_;
  const std::vector<DeviceInfo> devices_;
  const SessionDefaults defaults_;
  Meter& meter_;
  std::atomic<int64_t> max_sessions_ = INT64_MAX;
  SessionKeeper* durables_ = nullptr;
  mutable Mutex mutex_;
  std::atomic<int64_t> lookups_ = 0;  // It changes only under `mutex_`.
  std::map<std::string, Entry, std::less<>> open_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<VariableStore> shared_variables_ ABSL_GUARDED_BY(mutex_);
  StopToken::Clock::time_point shared_last_used_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir
