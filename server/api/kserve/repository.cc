#include "server/api/kserve/repository.h"

namespace tensorweir::kserve {
namespace {

std::string_view StateOf(const ServedModel::Version& version) {
  if (version.servable != nullptr) return "READY";
  const bool is_over = version.state == compat::ModelVersionStatus::END || !version.status.ok();
  return is_over ? "UNAVAILABLE" : "LOADING";
}

}  // namespace

inference::RepositoryIndexResponse RepositoryIndex(const Serving& serving, const Tenant& caller,
                                                   bool only_ready) {
  inference::RepositoryIndexResponse response;
  for (const auto& [name, model] : serving.models.List(caller.settings.name)) {
    const auto add = [&](std::string_view version, std::string_view state,
                         const absl::Status& fault) {
      if (only_ready && state != "READY") return;
      auto& entry = *response.add_models();
      entry.set_name(name);
      entry.set_version(version);
      entry.set_state(state);
      entry.set_reason(fault.ok() && state == "UNAVAILABLE" ? "unloaded" : AsText(fault.message()));
    };
    if (model->versions.empty())
      add("", model->fault.ok() ? "LOADING" : "UNAVAILABLE", model->fault);
    for (const auto& [number, version] : model->versions)
      add(absl::StrCat(number), StateOf(version), version.status);
  }
  return response;
}

absl::Status LoadModel(Serving& serving, const Tenant& caller, const std::string& name,
                       std::span<const std::string_view> parameters) {
  RETURN_IF_ERROR(CheckMayChangeModels(caller));
  for (const std::string_view key : parameters) {
    if (key == "config" || key.starts_with("file:"))
      return Unimplemented("a load cannot bring ", Quote(key),
                           " with it; put the files in the model's folder");
  }
  return serving.folders.Load(name);
}

absl::Status UnloadModel(Serving& serving, const Tenant& caller, const std::string& name) {
  RETURN_IF_ERROR(CheckMayChangeModels(caller));
  return serving.folders.Unload(name);
}

}  // namespace tensorweir::kserve
