#include "server/models/models.h"

#include "base/spelling.h"

namespace tensorweir {
namespace {

std::string Because(const absl::Status& fault) {
  return fault.ok() ? "" : absl::StrCat(": ", fault.message());
}

bool MayCall(std::string_view caller, std::string_view owner, const ServedModel& model) {
  return caller == owner || !model.tenants || model.tenants->contains(caller) ||
         model.trainers.contains(caller);
}

}  // namespace

std::shared_ptr<const Servable> ServedModel::Latest() const {
  for (const auto& [number, version] : std::views::reverse(versions)) {
    if (version.servable != nullptr) return version.servable;
  }
  return nullptr;
}

Models::Entry Models::Lookup(std::string_view caller, std::string_view owner,
                             std::string_view name) const {
  const auto models = by_owner_.find(owner);
  if (models == by_owner_.end()) return nullptr;
  const auto found = models->second.find(name);
  if (found == models->second.end()) return nullptr;
  return MayCall(caller, owner, *found->second) ? found->second : nullptr;
}

absl::StatusOr<Models::Entry> Models::Find(std::string_view caller, std::string_view name) const {
  if (name.empty()) return InvalidArgument("the request names no model");
  const MutexLock lock(mutex_);
  Entry entry = Lookup(caller, caller, name);
  if (entry == nullptr) entry = Lookup(caller, kServer, name);
  if (const size_t at = name.rfind('@'); entry == nullptr && at != std::string_view::npos)
    entry = Lookup(caller, name.substr(at + 1), name.substr(0, at));
  if (entry != nullptr) return entry;
  // Other tenants' models are never suggested, nor those of the server's that are kept for others.
  NearestName nearest(name);
  for (const std::string_view owner : {caller, kServer}) {
    const auto models = by_owner_.find(owner);
    if (models == by_owner_.end()) continue;
    nearest.OfferAll(models->second, [&](const auto& model) -> std::string_view {
      return MayCall(caller, owner, *model.second) ? model.first : std::string_view();
    });
  }
  return NotFound("there is no model ", Quote(name), nearest.Suggestion());
}

absl::StatusOr<std::shared_ptr<const Servable>> Models::Find(std::string_view caller,
                                                             const compat::ModelSpec& spec) const {
  ASSIGN_OR_RETURN(const Entry model, Find(caller, spec.name()));
  if (!spec.has_version() && spec.version_label().empty()) {
    if (auto latest = model->Latest()) return latest;
    return NotFound("model ", Quote(spec.name()), " has no version that is loaded",
                    Because(model->fault));
  }
  int64_t number = spec.version().value();
  if (!spec.has_version()) {
    const auto label = model->labels.find(spec.version_label());
    if (label == model->labels.end())
      return InvalidArgument("model ", Quote(spec.name()), " has no label ",
                             Quote(spec.version_label()));
    number = label->second;
  }
  const auto found = model->versions.find(number);
  const bool is_known = found != model->versions.end();
  if (is_known && found->second.servable != nullptr) return found->second.servable;
  return NotFound("version ", number, " of model ", Quote(spec.name()), " is not loaded",
                  is_known ? Because(found->second.status) : "");
}

std::map<std::string, Models::Entry> Models::List(std::string_view caller) const {
  std::map<std::string, Entry> listed;
  const MutexLock lock(mutex_);
  // The server's come first, so the caller's own replace them as they do in Find.
  for (const auto& [owner, models] : by_owner_) {
    for (const std::string& name : std::views::keys(models)) {
      if (Entry entry = Lookup(caller, owner, name))
        listed[owner == caller || owner == kServer ? name : absl::StrCat(name, "@", owner)] = entry;
    }
  }
  return listed;
}

absl::Status Models::Update(
    std::string_view owner, const std::string& name,
    absl::FunctionRef<absl::StatusOr<Entry>(const Entry&, int64_t count)> change) {
  Entry old;  // This is freed after the lock is released.
  const MutexLock lock(mutex_);
  ModelsByName& models = by_owner_[std::string(owner)];
  if (models.contains(name)) old = models[name];
  ASSIGN_OR_RETURN(Entry entry, change(old, std::ssize(models)));
  if (entry == nullptr) {
    models.erase(name);
  } else {
    models[name] = std::move(entry);
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
