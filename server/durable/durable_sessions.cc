#include "server/durable/durable_sessions.h"

#include "absl/random/random.h"
#include "absl/strings/escaping.h"
#include "re2/re2.h"
#include "server/sessions/lost_values.h"
#include "server/support/digest.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

// This is the least time from one save to one that SaveSoon asked for, so that a client that calls
// Train for a few steps at a time does not keep the disk busy.
constexpr std::chrono::milliseconds kMinSaveInterval(500);

class ExclusiveLock {
 public:
  explicit ExclusiveLock(FairLock& lock) : lock_(lock) {
    lock.Lock(/*exclusive=*/true, {}).IgnoreError();
  }
  ExclusiveLock(const ExclusiveLock&) = delete;
  ExclusiveLock& operator=(const ExclusiveLock&) = delete;
  ~ExclusiveLock() { lock_.Unlock(); }

 private:
  FairLock& lock_;
};

// A session's name may be any text, and longer than a file's.
std::string FolderName(std::string_view session) {
  return absl::BytesToHexString(Digest(session).substr(0, 16));
}

}  // namespace

absl::StatusOr<std::unique_ptr<DurableSessions>> DurableSessions::Open(const std::string& folder,
                                                                       Sessions& sessions,
                                                                       Account& account,
                                                                       std::chrono::seconds pause) {
  std::unique_ptr<DurableSessions> durable(new DurableSessions(folder, account));
  ASSIGN_OR_RETURN(const std::vector<std::string> ids, Files(folder).List(""));
  const Account::Scope payer(account);
  const Account::Overdraft even_if_the_quota_was_lowered;
  for (const std::string& id : ids) {
    if (!RE2::FullMatch(id, "[0-9a-f]{32}")) continue;
    const absl::Status status = durable->Revive(id, sessions);
    if (status.ok()) continue;
    spdlog::error("cannot bring back the session in {}, and leaves it there: {}",
                  Quote(JoinPath(folder, id)), status.message());
    durable->unreadable_[id] = status;
  }
  try {
    durable->saver_ = std::jthread([self = durable.get(), pause](const std::stop_token& stop) {
      self->SaveUntil(stop, pause);
    });
  } catch (const std::system_error& error) {
    return ResourceExhausted("cannot start the thread that saves sessions: ", error.what());
  }
  return durable;
}

absl::Status DurableSessions::Revive(const std::string& id, Sessions& sessions) {
  auto kept = std::make_unique<Kept>(nullptr, JoinPath(folder_, id));
  if (!kept->folder.HasSnapshot()) return kept->folder.Remove();
  std::string name;
  ASSIGN_OR_RETURN(std::tie(name, kept->open), kept->folder.Read(sessions));
  if (FolderName(name) != id)
    return FailedPrecondition("the folder of ", Quote(name), " must be called ", FolderName(name));
  kept->open->durability.is_durable = true;
  kept->is_model_holder = kept->open->durability.is_model_holder;
  if (kept->is_model_holder) {
    model_holders_.Exchange(name, kept->open);
  } else {
    RETURN_IF_ERROR(sessions.Add(name, kept->open).status());
    spdlog::info("session {} is back", Quote(name));
  }
  kept_[name] = std::move(kept);
  return absl::OkStatus();
}

std::vector<std::shared_ptr<OpenSession>> DurableSessions::Recover(Sessions& sessions) {
  std::vector<std::shared_ptr<OpenSession>> replaced;
  const ExclusiveLock held(lock_);
  for (auto& [name, kept] : kept_) {
    const std::shared_ptr<OpenSession> lost = kept->open;
    if (kept->is_past_recovery || !kept->IsCurrent() || !HasLostValues(*lost)) continue;
    if (const absl::Status status = Restore(name, kept, sessions); !status.ok()) {
      kept->is_past_recovery = true;
      spdlog::error("cannot bring back session {} before a restart: {}", Quote(name),
                    status.message());
      continue;
    }
    spdlog::warn("session {} has lost values with a device, and is back at its last save",
                 Quote(name));
    replaced.push_back(lost);
  }
  return replaced;
}

absl::Status DurableSessions::Restore(const std::string& name, std::unique_ptr<Kept>& kept,
                                      Sessions& sessions) {
  const Account::Scope payer(account_);
  const Account::Overdraft overdraft;
  // This succeeds if the lost values are on the disk already, and then keeps all other changes.
  kept->folder.Write(name, *kept->open, {}).IgnoreError();
  auto back = std::make_unique<Kept>(nullptr, JoinPath(folder_, FolderName(name)));
  ASSIGN_OR_RETURN(std::tie(std::ignore, back->open), back->folder.Read(sessions));
  back->open->durability.is_durable = true;
  back->is_model_holder = kept->is_model_holder;
  if (back->is_model_holder) {
    model_holders_.Exchange(name, back->open);
  } else if (!sessions.Replace(name, *kept->open, back->open)) {
    return NotFound("it was closed");
  }
  for (const auto& [job, record] : kept->open->jobs.List()) record->Interrupt();
  kept->open->durability.is_durable = false;
  kept = std::move(back);
  return absl::OkStatus();
}

absl::Status DurableSessions::Keep(const std::string& name,
                                   const std::shared_ptr<OpenSession>& open,
                                   const StopToken& stop) {
  const std::string id = FolderName(name);
  if (const auto found = unreadable_.find(id); found != unreadable_.end()) {
    return FailedPrecondition(
        "an earlier session ", Quote(name), " could not be brought back (", found->second.message(),
        "); choose another name, or have the folder ", id, " in --state_dir mended or moved");
  }
  const ExclusiveLock held(lock_);
  // Closing sets `closed` and then reads `is_durable`, so one side always sees the other.
  const bool was_durable = open->durability.is_durable.exchange(true);
  if (open->closed) return NotFound("session ", Quote(name), " was closed");
  std::unique_ptr<Kept>& kept = kept_[name];
  absl::Status status;
  // A session that was closed under this name may not have been forgotten yet.
  if (kept != nullptr && kept->open != open) status = kept->folder.Remove();
  if (!was_durable) kept = std::make_unique<Kept>(open, JoinPath(folder_, id));
  if (status.ok()) status = Save(name, *kept, stop);
  if (status.ok() || was_durable) return status;
  open->durability.is_durable = false;
  kept->folder.Remove().IgnoreError();
  kept_.erase(name);
  return status;
}

absl::Status DurableSessions::SaveNow(OpenSession& open, const StopToken& stop) {
  if (!open.durability.is_durable) return absl::OkStatus();
  const ExclusiveLock held(lock_);
  const auto found = std::ranges::find_if(kept_, [&](const auto& entry) {
    return entry.second->open.get() == &open && entry.second->IsCurrent();
  });
  if (found == kept_.end()) return absl::OkStatus();
  const absl::Status status = Save(found->first, *found->second, stop);
  if (!status.ok()) SaveSoon(open);
  return status;
}

void DurableSessions::SaveSoon(OpenSession& open) {
  if (!open.durability.is_durable) return;
  open.durability.wants_saving = true;
  const MutexLock lock(wake_mutex_);
  is_woken_ = true;
  wake_.notify_one();
}

absl::Status DurableSessions::Forget(const std::string& name, OpenSession& open) {
  if (!open.durability.is_durable) return absl::OkStatus();
  const ExclusiveLock held(lock_);
  RETURN_IF_ERROR(Remove(name, open));
  open.durability.is_durable = false;
  return absl::OkStatus();
}

absl::Status DurableSessions::KeepModelsOf(const std::string& name, OpenSession& closed,
                                           const std::shared_ptr<OpenSession>& holder) {
  // The closed session's name is free for another.
  const std::string own_name =
      absl::StrCat("models-", absl::Hex(absl::Uniform<uint64_t>(absl::BitGen()), absl::kZeroPad16));
  const ExclusiveLock held(lock_);
  holder->durability.is_model_holder = holder->durability.is_durable = true;
  std::unique_ptr<Kept>& kept = kept_[own_name];
  kept = std::make_unique<Kept>(holder, JoinPath(folder_, FolderName(own_name)));
  kept->is_model_holder = true;
  model_holders_.Exchange(own_name, holder);
  RETURN_IF_ERROR(Save(own_name, *kept, {}));
  return Remove(name, closed);
}

absl::Status DurableSessions::Remove(const std::string& name, const OpenSession& open) {
  const auto found = kept_.find(name);
  if (found == kept_.end() || found->second->open.get() != &open) return absl::OkStatus();
  RETURN_IF_ERROR(found->second->folder.Remove());
  model_holders_.Exchange(name, nullptr);
  kept_.erase(found);
  return absl::OkStatus();
}

absl::Status DurableSessions::Save(const std::string& name, Kept& kept, const StopToken& stop) {
  if (kept.is_model_holder && kept.open->published.List().empty()) return Remove(name, *kept.open);
  // A tenant that is at its quota must not lose its work for that.
  const Account::Scope payer(account_);
  const Account::Overdraft overdraft;
  const bool was_wanted = kept.open->durability.wants_saving.exchange(false);
  const absl::Status status =
      WithContext(kept.folder.Write(name, *kept.open, stop), "saving session " + Quote(name));
  kept.saved_at = Clock::now();
  // A caller that gives up must not also cancel the save that another asked for.
  if (was_wanted && !stop.Check().ok()) SaveSoon(*kept.open);
  const MutexLock lock(kept.open->durability.mutex);
  kept.open->durability.save_error = status.message();
  return status;
}

absl::Status DurableSessions::SaveEach(absl::FunctionRef<bool(const Kept&)> is_due) {
  absl::Status first;
  for (std::string name;;) {
    const ExclusiveLock held(lock_);
    const auto next = kept_.upper_bound(name);
    if (next == kept_.end()) return first;
    name = next->first;
    if (!next->second->IsCurrent() || !is_due(*next->second)) continue;
    const absl::Status status = Save(name, *next->second, {});
    if (!status.ok()) spdlog::error("{}", status.message());
    first.Update(status);
  }
}

void DurableSessions::SaveUntil(const std::stop_token& stop, std::chrono::seconds pause) {
  const auto next_round = [&] {
    return pause.count() > 0 ? Clock::now() + pause : Clock::time_point::max();
  };
  Clock::time_point round = next_round();
  for (Clock::time_point next = round;;) {
    {
      MutexLock lock(wake_mutex_);
      wake_.wait_until(lock, stop, next, [&] {
        wake_mutex_.AssertHeld();
        return is_woken_;
      });
      is_woken_ = false;
    }
    if (stop.stop_requested()) return;
    const bool is_round = Clock::now() >= round;
    next = Clock::time_point::max();
    try {
      SaveEach([&](const Kept& kept) {
        if (is_round || !kept.open->durability.wants_saving) return is_round;
        if (Clock::now() >= kept.saved_at + kMinSaveInterval) return true;
        next = std::min(next, kept.saved_at + kMinSaveInterval);
        return false;
      }).IgnoreError();
    } catch (const std::bad_alloc&) {
      spdlog::error("out of memory while saving the durable sessions");
    }
    if (is_round) round = next_round();
    next = std::min(next, round);
  }
}

absl::Status DurableSessions::Stop() {
  saver_ = {};
  return SaveEach([](const Kept&) { return true; });
}

}  // namespace tensorweir
