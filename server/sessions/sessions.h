// One tenant's open sessions: making, finding, closing and expiring them.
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

// What the server's flags and a tenant's terms set for all its sessions.
struct SessionDefaults {
  Optimizations optimizations;
  std::vector<std::string> evaluators;
  std::string data_dir;  // As Files takes it.
  bool batches = true;
  StepperFactory* cluster = nullptr;  // It is null unless the server is rank 0 of a job.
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
  // It steps on all of those. See StepperFactory.
  std::unique_ptr<Stepper> MakeStepper(const std::shared_ptr<OpenSession>& open,
                                       const StepSpec& spec, bool refreshes) const;

  // Must come before the first call is served. Without it, no session can be durable.
  void KeepDurablesIn(SessionKeeper& durables) { durables_ = &durables; }
  absl::Status CheckDurablesAreKept() const;
  absl::Status SetDurable(const std::string& name, bool durable, const StopToken& stop);
  absl::Status SaveIfDurable(OpenSession& open, const StopToken& stop);
  // Another thread does it.
  void SaveSoonIfDurable(OpenSession& open);

  absl::StatusOr<std::shared_ptr<OpenSession>> Find(std::string_view name);
  absl::Status Close(std::string_view name);
  Map List() const;
  int64_t size() const;
  // Names the sessions that hold the most and that no call is using, or returns "" if there are
  // none.
  std::string DescribeLargestIdle() const;

  // Those of TensorFlow's clients, which as in TensorFlow outlive their sessions.
  std::shared_ptr<VariableStore> SharedVariables();

  // Closes the sessions that are not pinned and have not been used for `limit`, and likewise drops
  // the shared variables. Use is noticed at each call of this. Returns whether it freed anything.
  bool CloseIdle(std::chrono::seconds limit);
  void ReleaseIdleMemory() const { tensorweir::ReleaseIdleMemory(devices_); }

 private:
  struct Entry {
    std::shared_ptr<OpenSession> open;
    Charge charge;  // This pays for the session itself, apart from what it holds.
    // Each sweep turns the first into the second.
    bool was_used = true;
    StopToken::Clock::time_point last_used = {};
  };

  const Evaluators evaluators_;
  const std::vector<DeviceInfo> devices_;
  const SessionDefaults defaults_;
  Meter& meter_;
  std::atomic<int64_t> max_sessions_ = INT64_MAX;
  SessionKeeper* durables_ = nullptr;
  mutable Mutex mutex_;
  std::map<std::string, Entry, std::less<>> open_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<VariableStore> shared_variables_ ABSL_GUARDED_BY(mutex_);
  StopToken::Clock::time_point shared_last_used_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir
