// Decides when a tenant's durable sessions are saved, and restores them when the server starts.
#pragma once

#include <condition_variable>
#include <map>
#include <thread>

#include "base/mutex.h"
#include "server/durable/session_folder.h"

namespace tensorweir {

// This keeps those of one tenant's sessions that outlast the process. Any thread may use it.
class DurableSessions final : public SessionKeeper {
 public:
  // Adds to `sessions` all that can be read from `folder`, and saves them after each `pause`,
  // unless that is zero. What cannot be read is logged and left as it is.
  static absl::StatusOr<std::unique_ptr<DurableSessions>> Open(const std::string& folder,
                                                               Sessions& sessions, Account& account,
                                                               std::chrono::seconds pause);

  absl::Status Keep(const std::string& name, const std::shared_ptr<OpenSession>& open,
                    const StopToken& stop) override;
  absl::Status SaveNow(OpenSession& open, const StopToken& stop) override;
  void SaveSoon(OpenSession& open) override;
  absl::Status Forget(const std::string& name, OpenSession& open) override;
  absl::Status KeepModelsOf(const std::string& name, OpenSession& closed,
                            const std::shared_ptr<OpenSession>& holder) override;
  Named<OpenSession>::Map ModelHolders() const override { return model_holders_.List(); }
  std::vector<std::shared_ptr<OpenSession>> Recover(Sessions& sessions) override;

  // Saves all the sessions for the last time. It goes on after a failure, and returns the first
  // one.
  absl::Status Stop();

 private:
  using Clock = StopToken::Clock;

  struct Kept {
    Kept(std::shared_ptr<OpenSession> session, std::string path)
        : open(std::move(session)), folder(std::move(path)) {}

    // A closed session's own folder is not written again, even if the session is a model holder.
    bool IsCurrent() const { return is_model_holder || !open->closed; }

    std::shared_ptr<OpenSession> open;
    SessionFolder folder;
    bool is_model_holder = false;
    bool is_past_recovery = false;  // It has lost values, and its last save could not be read.
    Clock::time_point saved_at;     // The last attempt to save ended at this time.
  };

  DurableSessions(std::string folder, Account& account)
      : folder_(std::move(folder)), account_(account) {}

  absl::Status Revive(const std::string& id, Sessions& sessions);
  // The caller of these three must hold `lock_`. Save destroys `kept` if that is a model holder
  // that has no model left.
  absl::Status Save(const std::string& name, Kept& kept, const StopToken& stop);
  absl::Status Remove(const std::string& name, const OpenSession& open);
  absl::Status Restore(const std::string& name, std::unique_ptr<Kept>& kept, Sessions& sessions);
  absl::Status SaveEach(absl::FunctionRef<bool(const Kept&)> is_due);
  void SaveUntil(const std::stop_token& stop, std::chrono::seconds pause);

  const std::string folder_;
  Account& account_;
  // This says why each folder, by name, could not be read. Only Open changes it.
  std::map<std::string, absl::Status> unreadable_;
  // This lock guards `kept_` and the files, and is taken before a graph's edit lock and any
  // variable's lock. It is fair, so that a call waits for one save at most.
  FairLock lock_;
  std::map<std::string, std::unique_ptr<Kept>> kept_;
  Named<OpenSession> model_holders_;  // These are in `kept_` too, but need no wait for a save.
  Mutex wake_mutex_;
  std::condition_variable_any wake_;
  bool is_woken_ ABSL_GUARDED_BY(wake_mutex_) = false;
  std::jthread saver_;
};

}  // namespace tensorweir
