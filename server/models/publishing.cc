#include "server/models/publishing.h"

#include "absl/time/clock.h"
#include "core/formats/models/huggingface_model.h"
#include "core/storage/models.h"
#include "server/models/text_run.h"
#include "server/sessions/requests.h"
#include "server/sessions/signatures.h"

namespace tensorweir {
namespace {

using Entry = Models::Entry;

void PrepareSnapshot(const Publication& publication) {
  if (publication.snapshot == nullptr) return;
  FreezeIfReadOnly(publication.snapshot->session, publication.signatures);
  if (publication.is_hugging_face) publication.snapshot->batcher.AllowPadding();
}

absl::StatusOr<Entry> MakeEntry(const std::shared_ptr<OpenSession>& publisher,
                                const Publication& publication) {
  Servable servable{publication.version, publication.snapshot ? publication.snapshot : publisher,
                    publication.signatures};
  if (publication.is_hugging_face) FindTokenizer(servable);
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

absl::StatusOr<Publication> MakePublication(const Sessions& sessions, OpenSession& open,
                                            const v1::PublishRequest& request,
                                            const StopToken& stop) {
  Publication publication{
      .version = request.version(),
      .shared_with = {request.shared_with().begin(), request.shared_with().end()}};
  publication.is_hugging_face = open.model != nullptr && open.model->format == kHuggingFaceFormat &&
                                request.outputs().empty() && request.signatures().empty();
  std::vector<const Node*> roots;
  ASSIGN_OR_RETURN(publication.signatures, SignaturesToPublish(open, request, roots));
  RETURN_IF_ERROR(CheckSignatures(open.session, publication.signatures));
  if (!request.snapshot()) return publication;
  publication.snapshot = sessions.MakeLike(open);
  RETURN_IF_ERROR(
      CopyModel(open.session, publication.signatures, roots, publication.snapshot->session, stop));
  return publication;
}

}  // namespace

absl::Status CheckPublishable(Serving& serving, const Tenant& tenant,
                              const v1::PublishRequest& request) {
  RETURN_IF_ERROR(CheckNewName("model", request.model()));
  if (request.version() < 0) return InvalidArgument("`version` must not be negative");
  for (const std::string& name : request.shared_with()) {
    if (!serving.tenants.Has(name)) return NotFound("there is no tenant ", Quote(name));
  }
  if (const auto model = serving.models.Find(tenant.settings.name, request.model());
      model.ok() && (*model)->source == "folder")
    return absl::AlreadyExistsError("the server has a model " + Quote(request.model()));
  return absl::OkStatus();
}

absl::StatusOr<Signatures> SignaturesToPublish(OpenSession& open, const v1::PublishRequest& request,
                                               std::vector<const Node*>& roots) {
  const Model none;
  return ChooseSignatures(open.session.graph(), open.model != nullptr ? *open.model : none,
                          {.outputs = NamesIn(request.outputs()),
                           .inputs = NamesIn(request.inputs()),
                           .signatures = DecodeSignatures(request.signatures())},
                          roots);
}

absl::StatusOr<int64_t> Publish(Models& models, Tenant& tenant,
                                const std::shared_ptr<OpenSession>& publisher,
                                const v1::PublishRequest& request, const StopToken& stop) {
  const std::string& name = request.model();
  ASSIGN_OR_RETURN(Publication publication,
                   MakePublication(tenant.sessions, *publisher, request, stop));
  PrepareSnapshot(publication);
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
      PrepareSnapshot(*publication);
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
