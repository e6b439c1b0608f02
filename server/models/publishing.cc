#include "server/models/publishing.h"

#include "absl/time/clock.h"
#include "core/storage/models.h"

namespace tensorweir {
namespace {

using Entry = Models::Entry;

void FreezeSnapshot(const Publication& publication) {
  if (publication.snapshot) FreezeIfReadOnly(publication.snapshot->session, publication.signatures);
}

absl::StatusOr<Entry> MakeEntry(const std::shared_ptr<OpenSession>& publisher,
                                const Publication& publication) {
  Servable servable{publication.version, publication.snapshot ? publication.snapshot : publisher,
                    publication.signatures};
  size_t bytes = sizeof(OpenSession);
  for (const auto& [name, signature] : publication.signatures)
    bytes += name.size() + signature.ByteSizeLong();
  for (const std::string& tenant : publication.shared_with)
    bytes += sizeof(std::string) + tenant.size();
  RETURN_IF_ERROR(servable.charge.Add(static_cast<int64_t>(bytes)));
  auto model = std::make_shared<ServedModel>(publication.snapshot ? "snapshot" : "live");
  model->tenants.emplace(publication.shared_with.begin(), publication.shared_with.end());
  model->versions[publication.version] = {std::make_shared<const Servable>(std::move(servable)),
                                          compat::ModelVersionStatus::AVAILABLE};
  model->publisher = publisher;
  model->published_micros = publication.micros;
  return model;
}

// A session's `published` changes only under the lock of Models, which so keeps the two in step.
//
// Returns the session that published `old`, if there still is one.
std::shared_ptr<OpenSession> Withdraw(const Entry& old, const std::string& name) {
  std::shared_ptr<OpenSession> publisher = old == nullptr ? nullptr : old->publisher.lock();
  if (publisher != nullptr) publisher->published.Exchange(name, nullptr);
  return publisher;
}

}  // namespace

absl::StatusOr<int64_t> Publish(Models& models, Tenant& tenant, const std::string& name,
                                const std::shared_ptr<OpenSession>& publisher,
                                Publication publication, const StopToken& stop) {
  FreezeSnapshot(publication);
  std::shared_ptr<OpenSession> replaced;
  const auto replace = [&](const Entry& old, int64_t count) -> absl::StatusOr<Entry> {
    if (const int64_t limit = tenant.sessions.max_sessions(); !old && count >= limit)
      return ResourceExhausted("the tenant may publish ", limit, " models (max_sessions)");
    const int64_t last = old ? old->Latest()->version : 0;
    if (publication.version == 0 && last == INT64_MAX)
      return InvalidArgument("no version can follow ", last, "; give one");
    if (publication.version == 0) publication.version = last + 1;
    publication.micros =
        std::max(absl::ToUnixMicros(absl::Now()), old ? old->published_micros + 1 : 0);
    ASSIGN_OR_RETURN(Entry entry, MakeEntry(publisher, publication));
    replaced = Withdraw(old, name);
    publisher->published.Exchange(name, std::make_shared<const Publication>(publication));
    return entry;
  };
  RETURN_IF_ERROR(models.Update(tenant.settings.name, name, replace));
  absl::Status saved = tenant.sessions.SaveIfDurable(*publisher, stop);
  if (replaced != nullptr && replaced != publisher)
    saved.Update(tenant.sessions.SaveIfDurable(*replaced, stop));
  RETURN_IF_ERROR(WithContext(saved, "the model is published, but a restart may undo that"));
  return publication.version;
}

absl::Status Unpublish(Models& models, Tenant& tenant, const std::string& name,
                       const StopToken& stop) {
  std::shared_ptr<OpenSession> publisher;
  const auto remove = [&](const Entry& old, int64_t) -> absl::StatusOr<Entry> {
    if (old == nullptr) return NotFound("the tenant has published no model ", Quote(name));
    publisher = Withdraw(old, name);
    return nullptr;
  };
  RETURN_IF_ERROR(models.Update(tenant.settings.name, name, remove));
  if (publisher == nullptr) return absl::OkStatus();
  return WithContext(tenant.sessions.SaveIfDurable(*publisher, stop),
                     "the model is unpublished, but may be back after a restart");
}

void Republish(Models& models, Tenant& tenant) {
  const Account::Scope payer(tenant.account);
  const Account::Overdraft even_if_the_quota_was_lowered;
  for (const auto& [session, open] : tenant.sessions.List()) {
    for (const auto& [name, publication] : open->published.List()) {
      FreezeSnapshot(*publication);
      std::shared_ptr<OpenSession> outdated;
      const auto serve = [&](const Entry& old, int64_t) -> absl::StatusOr<Entry> {
        if (old != nullptr && old->publisher.lock() == open) return old;
        if (open->published.Find(name) == nullptr) return old;
        if (old != nullptr && old->published_micros >= publication->micros) {
          outdated = open;
          open->published.Exchange(name, nullptr);
          return old;
        }
        outdated = Withdraw(old, name);
        return MakeEntry(open, *publication);
      };
      models.Update(tenant.settings.name, name, serve).IgnoreError();
      if (outdated != nullptr) tenant.sessions.SaveSoonIfDurable(*outdated);
    }
  }
}

}  // namespace tensorweir
