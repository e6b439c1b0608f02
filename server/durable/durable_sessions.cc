#include "server/durable/durable_sessions.h"

#include "absl/strings/escaping.h"
#include "re2/re2.h"
#include "server/digest.h"
#include "server/periodic.h"

namespace tensorweir {
namespace {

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
  if (pause.count() > 0)
    durable->saver_ =
        Periodically(pause, [self = durable.get()] { self->SaveAll().IgnoreError(); });
  return durable;
}

absl::Status DurableSessions::Revive(const std::string& id, Sessions& sessions) {
  auto kept = std::make_unique<Kept>(nullptr, JoinPath(folder_, id));
  if (!kept->folder.HasImage()) return kept->folder.Remove();
  std::string name;
  ASSIGN_OR_RETURN(std::tie(name, kept->open), kept->folder.Read(sessions));
  if (FolderName(name) != id)
    return FailedPrecondition("the folder of ", Quote(name), " must be called ", FolderName(name));
  kept->open->durable = true;
  RETURN_IF_ERROR(sessions.Add(name, kept->open).status());
  spdlog::info("session {} is back", Quote(name));
  kept_[name] = std::move(kept);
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
  const std::lock_guard lock(mutex_);
  // Whoever closes a session looks at these two in the other order, so one of us sees the other.
  const bool was_durable = open->durable.exchange(true);
  if (open->closed) return NotFound("session ", Quote(name), " was closed");
  std::unique_ptr<Kept>& kept = kept_[name];
  absl::Status status;
  // One that was closed under this name may be yet to be forgotten.
  if (kept != nullptr && kept->open != open) status = kept->folder.Remove();
  if (!was_durable) kept = std::make_unique<Kept>(open, JoinPath(folder_, id));
  if (status.ok()) status = Save(name, *kept, stop);
  if (status.ok() || was_durable) return status;
  open->durable = false;
  kept->folder.Remove().IgnoreError();
  kept_.erase(name);
  return status;
}

absl::Status DurableSessions::Forget(const std::string& name, OpenSession& open) {
  if (!open.durable) return absl::OkStatus();
  const std::lock_guard lock(mutex_);
  const auto found = kept_.find(name);
  if (found == kept_.end() || found->second->open.get() != &open) return absl::OkStatus();
  RETURN_IF_ERROR(found->second->folder.Remove());
  open.durable = false;
  kept_.erase(found);
  return absl::OkStatus();
}

absl::Status DurableSessions::Save(const std::string& name, Kept& kept, const StopToken& stop) {
  // A tenant that is at its quota must not lose its work for that.
  const Account::Scope payer(account_);
  const Account::Overdraft overdraft;
  const absl::Status status =
      WithContext(kept.folder.Write(name, *kept.open, stop), "saving session " + Quote(name));
  const std::lock_guard lock(kept.open->handles_mutex);
  kept.open->save_error = status.message();
  return status;
}

absl::Status DurableSessions::SaveAll() {
  absl::Status first;
  // The mutex is let go between sessions, so that a call waits for one save at most.
  for (std::string name;;) {
    const std::lock_guard lock(mutex_);
    const auto next = kept_.upper_bound(name);
    if (next == kept_.end()) return first;
    name = next->first;
    if (next->second->open->closed) continue;
    const absl::Status status = Save(name, *next->second, {});
    if (!status.ok()) spdlog::error("{}", status.message());
    first.Update(status);
  }
}

absl::Status DurableSessions::Stop() {
  saver_ = {};
  return SaveAll();
}

}  // namespace tensorweir
