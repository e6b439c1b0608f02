#include "server/models/model_folders.h"

#include <filesystem>

#include "server/support/periodic.h"

namespace tensorweir {
namespace {

absl::Status Check(const compat::ModelServerConfig& config) {
  if (!config.has_model_config_list())
    return InvalidArgument("the configuration has no `model_config_list`");
  absl::flat_hash_set<std::string_view> names;
  for (const compat::ModelConfig& model : config.model_config_list().config()) {
    if (model.name().empty() || model.base_path().empty())
      return InvalidArgument("each model needs a `name` and a `base_path`");
    if (!names.insert(model.name()).second)
      return InvalidArgument("model ", Quote(model.name()), " is listed twice");
    if (!model.model_platform().empty() && model.model_platform() != "tensorflow")
      return InvalidArgument("the platform of model ", Quote(model.name()), " is ",
                             Quote(model.model_platform()), ", but must be 'tensorflow'");
  }
  return absl::OkStatus();
}

// An unchanged label is not checked, unless the model's versions change too.
absl::Status CheckLabels(const WatchedModel& model,
                         const google::protobuf::Map<std::string, int64_t>& unchanged) {
  for (const auto& [label, number] : model.config().version_labels()) {
    if (model.IsLive(number) || (unchanged.contains(label) && unchanged.at(label) == number))
      continue;
    return FailedPrecondition("label ", Quote(label), " names version ", number,
                              ", which is not loaded ",
                              "(--allow_version_labels_for_unavailable_models)");
  }
  return absl::OkStatus();
}

// Logs the versions that are live in `model` and are not the same in `other`, and says if any are.
bool LogDifference(const std::string& name, const ServedModel& model, const ServedModel& other,
                   std::string_view verb) {
  bool differs = false;
  for (const auto& [number, version] : model.versions) {
    const auto found = other.versions.find(number);
    if (version.servable == nullptr ||
        (found != other.versions.end() && found->second.servable == version.servable))
      continue;
    spdlog::info("model {}: version {} is {}", Quote(name), number, verb);
    differs = true;
  }
  return differs;
}

}  // namespace

absl::Status ModelFolders::Start(const compat::ModelServerConfig& config) {
  const MutexLock lock(mutex_);
  RETURN_IF_ERROR(Apply(config, {}, Occasion::kStart));
  if (settings_.folder_pause.count() > 0) {
    folder_thread_ = Periodically(settings_.folder_pause, [this] {
      const MutexLock looking(mutex_);
      LookAtAll();
    });
  }
  return absl::OkStatus();
}

absl::Status ModelFolders::Configure(const compat::ModelServerConfig& config) {
  const MutexLock lock(mutex_);
  return Apply(config, {}, Occasion::kReload);
}

absl::Status ModelFolders::ConfigureForClient(compat::ModelServerConfig config,
                                              const std::string& data_dir) {
  RETURN_IF_ERROR(Check(config));
  const Account::Scope payer(Account::OfServer());
  const MutexLock lock(mutex_);
  Bounds bounds;
  for (compat::ModelConfig& model : *config.mutable_model_config_list()->mutable_config()) {
    const auto served = std::ranges::find_if(watched_, [&](const auto& entry) {
      return entry.second.config().base_path() == model.base_path();
    });
    bounds[model.name()] = served == watched_.end() ? data_dir : served->second.bounds();
    if (served != watched_.end()) continue;
    RETURN_IF_ERROR(Files(data_dir).Check(model.base_path()));
    model.set_base_path(
        (std::filesystem::path(data_dir) / model.base_path()).lexically_normal().native());
  }
  RETURN_IF_ERROR(WithContext(Apply(config, bounds, Occasion::kReload), "nothing is changed"));
  return WithContext(CheckAllAreLive(), "the configuration is in force, but a model is not loaded");
}

absl::Status ModelFolders::Apply(const compat::ModelServerConfig& config, const Bounds& bounds,
                                 Occasion occasion) {
  RETURN_IF_ERROR(Check(config));
  Watched prepared;
  for (const compat::ModelConfig& listed : config.model_config_list().config()) {
    const std::string& name = listed.name();
    absl::StatusOr<WatchedModel> model = Prepare(
        listed, bounds.contains(name) ? bounds.at(name) : VersionFolder::kAnywhere, occasion);
    if (!model.ok()) {
      prepared.clear();
      sessions_.ReleaseIdleMemory();
      return WithContext(model.status(), "model " + Quote(name));
    }
    if (listed.has_logging_config())
      spdlog::warn("model {}: logging_config has no effect here", Quote(name));
    prepared[name] = *std::move(model);
  }
  for (WatchedModel& model : std::views::values(prepared)) Install(std::move(model));
  const size_t dropped = std::erase_if(watched_, [&](const auto& entry) {
    if (prepared.contains(entry.first)) return false;
    models_.Update(Models::kServer, entry.first, [](const auto&, int64_t) { return nullptr; })
        .IgnoreError();
    spdlog::info("model {}: no longer served", Quote(entry.first));
    return true;
  });
  if (dropped > 0) sessions_.ReleaseIdleMemory();
  is_ready_ = CheckAllAreLive().ok();
  return absl::OkStatus();
}

absl::StatusOr<WatchedModel> ModelFolders::Prepare(const compat::ModelConfig& config,
                                                   const std::string& bounds, Occasion occasion) {
  const auto served = watched_.find(config.name());
  WatchedModel model = served == watched_.end() ? WatchedModel() : served->second;
  auto unchanged_labels = model.config().version_labels();
  const bool asks_for_others = model.Configure(config, bounds);
  model.Look({sessions_, settings_.versions, {.cancelled = &is_stopping_}});
  if (asks_for_others) {
    unchanged_labels.clear();
    if (occasion == Occasion::kReload) RETURN_IF_ERROR(model.fault());
  }
  // The labels of a model that waits for its first version wait with it.
  if (model.IsLive() && !settings_.versions.allows_labels_of_absent_versions)
    RETURN_IF_ERROR(CheckLabels(model, unchanged_labels));
  return model;
}

void ModelFolders::LookAtAll() {
  for (WatchedModel model : std::views::values(watched_)) {
    model.Look({sessions_,
                settings_.versions,
                {.cancelled = &is_stopping_},
                /*waits=*/true,
                std::bind_front(&ModelFolders::Publish, this)});
    Install(std::move(model));
  }
  is_ready_ = CheckAllAreLive().ok();
}

void ModelFolders::Install(WatchedModel model) {
  const std::string name = model.config().name();
  Publish(model);
  WatchedModel& place = watched_[name];
  const bool has_unloaded = LogDifference(name, place.AsServed(), model.AsServed(), "unloaded");
  LogDifference(name, model.AsServed(), place.AsServed(), "loaded");
  place = std::move(model);
  if (has_unloaded) sessions_.ReleaseIdleMemory();
}

void ModelFolders::Publish(const WatchedModel& model) {
  models_
      .Update(Models::kServer, model.config().name(),
              [&](const auto&, int64_t) { return std::make_shared<ServedModel>(model.AsServed()); })
      .IgnoreError();
}

absl::Status ModelFolders::CheckAllAreLive() const {
  for (const auto& [name, model] : watched_) {
    if (model.IsLive()) continue;
    return WithContext(
        model.fault().ok() ? absl::UnavailableError("its files are changing") : model.fault(),
        "model " + Quote(name));
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
