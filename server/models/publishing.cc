#include "server/models/publishing.h"

#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "core/formats/models/huggingface_model.h"
#include "core/storage/models.h"
#include "server/adapters/pooled_adapter.h"
#include "server/models/text_run.h"
#include "server/sessions/requests.h"
#include "server/sessions/signatures.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

using Entry = Models::Entry;

void PrepareSnapshot(const Publication& publication) {
  if (publication.snapshot == nullptr) return;
  FreezeIfReadOnly(publication.snapshot->session, publication.signatures);
  if (publication.is_hugging_face) publication.snapshot->batcher.AllowPadding();
}

// Returns whether each tensor of the signatures is one that the model's own signatures have.
bool AreAmong(const Signatures& signatures, const Signatures& own) {
  const auto tensors_of = [](const Signatures& listed) {
    std::set<std::string> tensors;
    for (const auto& [name, signature] : listed) {
      for (const auto* side : {&signature.inputs(), &signature.outputs()}) {
        for (const auto& [key, info] : *side) tensors.emplace(absl::StripSuffix(info.name(), ":0"));
      }
    }
    return tensors;
  };
  return std::ranges::includes(tensors_of(own), tensors_of(signatures));
}

// An adapter is served on its base's pool, unless it gives tensors that the base does not have.
absl::Status UsePool(const OpenSession& publisher, Servable& servable, const StopToken& stop) {
  const std::shared_ptr<SharedBase> base = publisher.base;
  if (base == nullptr || !AreAmong(servable.signatures, publisher.model->signatures))
    return absl::OkStatus();
  const state::Adapter& spec = *publisher.model->adapter;
  ASSIGN_OR_RETURN(auto pool, base->PoolFor(spec.build(), stop));
  servable.adapter =
      PooledAdapter::OfSession(std::move(pool), spec, publisher.model->classes, servable.open);
  if (servable.adapter != nullptr) servable.open = servable.adapter->open();
  return absl::OkStatus();
}

// This may take long, so it is done before the lock of Models is taken.
absl::StatusOr<Servable> MakeServable(const std::shared_ptr<OpenSession>& publisher,
                                      const Publication& publication, const StopToken& stop) {
  Servable servable{publication.version, publication.snapshot ? publication.snapshot : publisher,
                    publication.signatures};
  if (publisher->model != nullptr && publisher->model->adapter != nullptr) {
    RETURN_IF_ERROR(UsePool(*publisher, servable, stop));
  } else if (publication.snapshot != nullptr) {
    auto own = std::make_shared<Model>();
    own->signatures = publication.signatures;
    servable.as_base =
        SharedBase::Of(publication.snapshot, publication.is_hugging_face ? publisher->model : own);
  }
  if (publication.is_hugging_face) FindTokenizer(servable);
  return servable;
}

absl::StatusOr<Entry> MakeEntry(const Tenant& owner, const std::shared_ptr<OpenSession>& publisher,
                                const Publication& publication, Servable servable) {
  servable.version = publication.version;
  size_t bytes = sizeof(OpenSession);
  for (const auto& [name, signature] : publication.signatures)
    bytes += name.size() + signature.ByteSizeLong();
  for (const auto* tenants : {&publication.shared_with, &publication.trainers}) {
    for (const std::string& tenant : *tenants) bytes += sizeof(std::string) + tenant.size();
  }
  RETURN_IF_ERROR(servable.charge.Add(static_cast<int64_t>(bytes)));
  auto model = std::make_shared<ServedModel>(publication.snapshot ? "snapshot" : "live");
  model->tenants.emplace(publication.shared_with.begin(), publication.shared_with.end());
  model->versions[publication.version] = {std::make_shared<const Servable>(std::move(servable)),
                                          compat::ModelVersionStatus::AVAILABLE};
  model->trainers = {publication.trainers.begin(), publication.trainers.end()};
  model->trainers.insert(owner.settings.name);
  if (publisher->model != nullptr && publisher->model->adapter != nullptr)
    model->base_model = publisher->model->adapter->base_model();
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
      .shared_with = {request.shared_with().begin(), request.shared_with().end()},
      .trainers = {request.trainers().begin(), request.trainers().end()}};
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

void RepublishSession(Models& models, Tenant& tenant, const std::shared_ptr<OpenSession>& open) {
  const Account::Scope payer(tenant.account);
  const Account::Overdraft even_if_the_quota_was_lowered;
  for (const auto& [name, publication] : open->published.List()) {
    const absl::StatusOr<Entry> served = models.Find(tenant.settings.name, name);
    if (served.ok() && (*served)->publisher.lock() == open) continue;
    PrepareSnapshot(*publication);
    absl::StatusOr<Servable> servable = MakeServable(open, *publication, {});
    if (!servable.ok()) {
      spdlog::error("cannot serve {} again: {}", Quote(name), servable.status().message());
      continue;
    }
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
      return MakeEntry(tenant, open, *publication, *std::move(servable));
    };
    models.Update(tenant.settings.name, name, serve).IgnoreError();
    if (outdated != nullptr) tenant.sessions.SaveSoonIfDurable(*outdated);
  }
}

// Returns what may have published models, each with the words that name it in an error. The open
// sessions come first, and so win if a crash has left a model with one of them and with a holder.
std::vector<std::pair<std::string, std::shared_ptr<OpenSession>>> Publishers(const Tenant& tenant) {
  std::vector<std::pair<std::string, std::shared_ptr<OpenSession>>> publishers;
  for (const auto& [name, open] : tenant.sessions.List())
    publishers.emplace_back("session " + Quote(name), open);
  for (const auto& [name, holder] : tenant.sessions.ModelHolders()) {
    if (const auto published = holder->published.List(); !published.empty())
      publishers.emplace_back("model " + Quote(published.begin()->first), holder);
  }
  return publishers;
}

// A live model needs the closed session itself. Snapshots move to an empty one, so that the closed
// session's memory is freed.
std::shared_ptr<OpenSession> HandOverModels(Models& models, Tenant& tenant,
                                            const std::shared_ptr<OpenSession>& closed) {
  const auto published = closed->published.List();
  if (published.empty()) return nullptr;
  const auto is_live = [](const auto& entry) { return entry.second->snapshot == nullptr; };
  if (std::ranges::any_of(published, is_live)) return closed;
  const std::shared_ptr<OpenSession> holder = tenant.sessions.MakeLike(*closed);
  holder->options = closed->options;
  holder->model = closed->model;
  holder->base = closed->base.load();
  for (const std::string& name : std::views::keys(published)) {
    const auto move = [&](const Entry& old, int64_t) -> absl::StatusOr<Entry> {
      holder->published.Exchange(name, closed->published.Exchange(name, nullptr));
      if (old == nullptr || old->publisher.lock() != closed) return old;
      auto model = std::make_shared<ServedModel>(*old);
      model->publisher = holder;
      return model;
    };
    models.Update(tenant.settings.name, name, move).IgnoreError();
  }
  return holder;
}

absl::StatusOr<Entry> FindToTrain(const Models& models, const Tenant& tenant,
                                  const std::string& name) {
  ASSIGN_OR_RETURN(Entry model, models.Find(tenant.settings.name, name));
  if (model->MayTrain(tenant.settings.name, tenant.settings.is_admin)) return model;
  return absl::PermissionDeniedError(absl::StrCat("tenant ", Quote(tenant.settings.name),
                                                  " may call the model ", Quote(name),
                                                  ", but is not among its `trainers`"));
}

absl::Status FindAndAttach(const Models& models, const Tenant& tenant, OpenSession& open) {
  // A run in the debugger may hold the session's variables for long.
  constexpr std::chrono::seconds kTimeout(1);
  const state::Adapter& adapter = *open.model->adapter;
  ASSIGN_OR_RETURN(const Entry model, FindToTrain(models, tenant, adapter.base_model()));
  for (const auto& [number, version] : std::views::reverse(model->versions)) {
    if (version.servable == nullptr || version.servable->as_base == nullptr) continue;
    ASSIGN_OR_RETURN(const uint32_t checksum, version.servable->as_base->Checksum());
    if (checksum == adapter.base_crc32c())
      return AttachBase(open, version.servable->as_base, {StopToken::Clock::now() + kTimeout});
  }
  return NotFound("no loaded version of ", Quote(adapter.base_model()),
                  " has the weights that the adapter was put on");
}

}  // namespace

absl::Status CheckPublishable(Serving& serving, const Tenant& tenant,
                              const v1::PublishRequest& request) {
  RETURN_IF_ERROR(CheckNewName("model", request.model()));
  if (request.version() < 0) return InvalidArgument("`version` must not be negative");
  for (const auto* tenants : {&request.shared_with(), &request.trainers()}) {
    for (const std::string& name : *tenants) {
      if (!serving.tenants.Has(name)) return NotFound("there is no tenant ", Quote(name));
    }
  }
  if (!request.trainers().empty() && !request.snapshot())
    return InvalidArgument("`trainers` need a `snapshot`, since an adapter's base must not change");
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
  ASSIGN_OR_RETURN(Servable servable, MakeServable(publisher, publication, stop));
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
    ASSIGN_OR_RETURN(Entry entry, MakeEntry(tenant, publisher, publication, std::move(servable)));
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
  const auto candidates = Publishers(tenant);
  std::vector<std::shared_ptr<OpenSession>> publishers;
  const auto remove = [&](const Entry& old, int64_t) -> absl::StatusOr<Entry> {
    if (auto publisher = Withdraw(old, name)) publishers.push_back(std::move(publisher));
    // An adapter that awaits its base is published, though it is not served.
    for (const auto& open : std::views::values(candidates)) {
      if (open->published.Exchange(name, nullptr) != nullptr) publishers.push_back(open);
    }
    if (old == nullptr && publishers.empty())
      return NotFound("the tenant has published no model ", Quote(name));
    return nullptr;
  };
  RETURN_IF_ERROR(models.Update(tenant.settings.name, name, remove));
  absl::Status saved;
  for (const auto& open : publishers) saved.Update(tenant.sessions.SaveIfDurable(*open, stop));
  return WithContext(saved, "the model is unpublished, but may be back after a restart");
}

absl::Status CloseSession(Models& models, Tenant& tenant, const std::string& name) {
  return tenant.sessions.Close(
      name, [&](const auto& closed) { return HandOverModels(models, tenant, closed); });
}

void Republish(Models& models, Tenant& tenant) {
  for (const auto& [words, open] : Publishers(tenant)) {
    if (!AwaitsBase(*open)) RepublishSession(models, tenant, open);
  }
}

void Retire(Models& models, const Tenant& tenant, const std::shared_ptr<OpenSession>& replaced) {
  const auto remove = [&](const Entry& old, int64_t) -> absl::StatusOr<Entry> {
    return old != nullptr && old->publisher.lock() == replaced ? nullptr : old;
  };
  for (const auto& [name, publication] : replaced->published.List())
    models.Update(tenant.settings.name, name, remove).IgnoreError();
}

absl::StatusOr<AdapterBase> FindBase(const Models& models, const Tenant& tenant,
                                     const std::string& name) {
  ASSIGN_OR_RETURN(const Entry model, FindToTrain(models, tenant, name));
  const std::shared_ptr<const Servable> latest = model->Latest();
  if (latest == nullptr) return NotFound("model ", Quote(name), " has no version that is loaded");
  if (latest->as_base != nullptr)
    return AdapterBase{.served = latest->as_base, .served_name = name};
  return FailedPrecondition("model ", Quote(name), " cannot be a base, since it is an adapter, is ",
                            "published live, or writes its own variables");
}

absl::Status AttachBases(Models& models, Tenant& tenant) {
  absl::Status first;
  int others = 0;
  for (const auto& [words, open] : Publishers(tenant)) {
    if (!AwaitsBase(*open)) continue;
    const absl::Status status = FindAndAttach(models, tenant, *open);
    if (status.ok()) RepublishSession(models, tenant, open);
    others += !status.ok() && !first.ok() ? 1 : 0;
    first.Update(WithContext(status, words + " awaits its base"));
  }
  if (others == 0) return first;
  return {first.code(), absl::StrCat(first.message(), "; ", others, " more await theirs")};
}

}  // namespace tensorweir
