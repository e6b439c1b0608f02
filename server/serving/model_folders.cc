#include "server/serving/model_folders.h"

#include <filesystem>

#include "absl/hash/hash.h"
#include "absl/strings/numbers.h"
#include "google/protobuf/util/message_differencer.h"
#include "server/config_file.h"
#include "server/periodic.h"

namespace tensorweir {
namespace {

namespace fs = std::filesystem;
using State = compat::ModelVersionStatus;

// The folders of the versions that the policy allows, the highest first.
using Folders = std::map<int64_t, std::string, std::greater<>>;

absl::StatusOr<Folders> FindVersions(const compat::ModelConfig& config) {
  const compat::VersionPolicy& policy = config.model_version_policy();
  Folders folders;
  std::error_code error;
  for (fs::directory_iterator entry(config.base_path(), error); entry != fs::end(entry);
       entry.increment(error)) {
    int64_t number = 0;
    std::error_code gone;
    if (!absl::SimpleAtoi(entry->path().filename().native(), &number) || number < 0 ||
        !entry->is_directory(gone) ||
        (policy.has_specific() && std::ranges::count(policy.specific().versions(), number) == 0))
      continue;
    if (const fs::path folder = fs::canonical(entry->path(), gone); !gone) folders[number] = folder;
  }
  if (error) return NotFound("cannot list ", Quote(config.base_path()), ": ", error.message());
  if (folders.empty())
    return NotFound(Quote(config.base_path()), " has no version to serve. A version is a folder ",
                    "in it whose name is a number, as in 1/saved_model.pb");
  return folders;
}

// Changes when any file in the folder does.
size_t StampOf(const std::string& folder) {
  size_t stamp = absl::HashOf(folder);
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error); entry != fs::end(entry);
       entry.increment(error)) {
    std::error_code gone;
    if (!entry->is_regular_file(gone)) continue;
    stamp += absl::HashOf(entry->path().native(), entry->file_size(gone),
                          entry->last_write_time(gone).time_since_epoch().count());
  }
  return stamp;
}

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

// What goes wrong at every look is said once.
void WarnOfChange(const absl::Status& trouble, absl::Status& last) {
  if (!trouble.ok() && trouble != last) spdlog::warn("{}", trouble.message());
  last = trouble;
}

}  // namespace

absl::Status ModelFolders::Start() {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(settings_.config_file.empty() ? Apply(settings_.config) : RereadFile());
  if (settings_.folder_pause.count() > 0) {
    folder_thread_ = Periodically(settings_.folder_pause, [this] {
      const std::lock_guard looking(mutex_);
      for (Watched& model : std::views::values(watched_)) Follow(model, /*waits=*/true);
    });
  }
  if (!settings_.config_file.empty() && settings_.config_pause.count() > 0) {
    config_thread_ = Periodically(settings_.config_pause, [this] {
      const std::lock_guard looking(mutex_);
      WarnOfChange(RereadFile(), file_trouble_);
    });
  }
  return absl::OkStatus();
}

absl::Status ModelFolders::RereadFile() {
  compat::ModelServerConfig config;
  // A file with a field that we lack, such as `logging_config`, is good for the rest.
  const absl::Status strict = ReadConfigFile(settings_.config_file, config);
  if (!strict.ok())
    RETURN_IF_ERROR(ReadConfigFile(settings_.config_file, config, /*skip_unknown=*/true));
  if (from_file_ && google::protobuf::util::MessageDifferencer::Equals(config, *from_file_))
    return absl::OkStatus();
  RETURN_IF_ERROR(WithContext(Apply(config), Quote(settings_.config_file)));
  if (!strict.ok()) spdlog::warn("a field is ignored: {}", strict.message());
  from_file_ = std::move(config);
  return absl::OkStatus();
}

absl::Status ModelFolders::Reconfigure(compat::ModelServerConfig config,
                                       const std::string& data_dir) {
  RETURN_IF_ERROR(Check(config));
  const Account::Scope payer(Account::OfServer());
  const std::lock_guard lock(mutex_);
  for (compat::ModelConfig& model : *config.mutable_model_config_list()->mutable_config()) {
    if (std::ranges::any_of(std::views::values(watched_), [&](const Watched& served) {
          return served.config.base_path() == model.base_path();
        }))
      continue;
    RETURN_IF_ERROR(Files(data_dir).Check(model.base_path()));
    model.set_base_path((fs::path(data_dir) / model.base_path()).lexically_normal().native());
  }
  return Apply(config);
}

absl::Status ModelFolders::Apply(const compat::ModelServerConfig& config) {
  RETURN_IF_ERROR(Check(config));
  absl::Status status;
  std::set<std::string> dropped;
  for (const std::string& name : std::views::keys(watched_)) dropped.insert(name);
  for (const compat::ModelConfig& listed : config.model_config_list().config()) {
    dropped.erase(listed.name());
    Watched& model = watched_[listed.name()];
    model.config = listed;
    Follow(model, /*waits=*/false);
    status.Update(CheckLabels(model));
  }
  for (const std::string& name : dropped) {
    watched_.erase(name);
    status.Update(
        models_.Update(Models::kServer, name, [](const auto&, int64_t) { return nullptr; }));
    spdlog::info("model {}: no longer served", Quote(name));
  }
  if (!dropped.empty()) sessions_.ReleaseIdleMemory();
  return status;
}

absl::Status ModelFolders::CheckLabels(const Watched& model) {
  for (const auto& [label, number] : model.config.version_labels()) {
    if (!model.labels.contains(label) || model.labels.at(label) != number)
      return FailedPrecondition("label ", Quote(label), " of model ", Quote(model.config.name()),
                                " names version ", number, ", which is not loaded ",
                                "(--allow_version_labels_for_unavailable_models)");
  }
  return absl::OkStatus();
}

void ModelFolders::MoveLabels(Watched& model) const {
  const auto& wanted = model.config.version_labels();
  std::erase_if(model.labels, [&](const auto& label) { return !wanted.contains(label.first); });
  for (const auto& [label, number] : wanted) {
    const auto version = model.versions.find(number);
    if (settings_.allows_labels_of_absent_versions ||
        (version != model.versions.end() && version->second.servable != nullptr))
      model.labels[label] = number;
  }
}

void ModelFolders::Follow(Watched& model, bool waits) {
  const std::string name = Quote(model.config.name());
  const compat::VersionPolicy& policy = model.config.model_version_policy();
  const size_t limit = policy.has_all() || policy.has_specific()
                           ? SIZE_MAX
                           : std::max<size_t>(policy.latest().num_versions(), 1);
  const absl::StatusOr<Folders> found = FindVersions(model.config);
  WarnOfChange(WithContext(found.status(), "model " + name), model.trouble);
  const Folders folders = found.value_or(Folders());
  std::set<int64_t> chosen;
  for (const auto& [number, folder] : folders) {
    Refresh(model, number, folder, waits);
    if (model.versions[number].servable != nullptr) chosen.insert(number);
    if (chosen.size() == limit) break;
  }
  bool has_unloaded = false;
  for (auto& [number, version] : model.versions) {
    // An old version is better than none.
    if (version.servable == nullptr || chosen.empty() || chosen.contains(number)) continue;
    version = {};
    version.state = State::END;
    has_unloaded = true;
    spdlog::info("model {}: version {} is unloaded", name, number);
  }
  std::erase_if(model.versions, [&](const auto& entry) {
    return entry.second.servable == nullptr && !folders.contains(entry.first);
  });
  MoveLabels(model);
  Publish(model);
  if (has_unloaded) sessions_.ReleaseIdleMemory();
}

void ModelFolders::Refresh(Watched& model, int64_t number, const std::string& folder, bool waits) {
  Version& version = model.versions[number];
  const size_t stamp = StampOf(folder);
  const bool is_settled = std::exchange(version.seen, stamp) == stamp;
  if (version.loaded == stamp || (waits && !is_settled)) return;
  if (version.failed != stamp) {
    version.failures = 0;
  } else if (version.failures > settings_.max_retries || Clock::now() < version.next_try) {
    return;
  }
  if (version.servable == nullptr) version.state = State::LOADING;
  Publish(model);
  absl::StatusOr<std::shared_ptr<const Servable>> loaded =
      LoadVersion(sessions_, folder, number, settings_.load, {.cancelled = &is_stopping_});
  if (loaded.ok() && StampOf(folder) != stamp)
    loaded = absl::AbortedError("its files changed while they were read");
  if (loaded.ok()) {
    version.servable = *std::move(loaded);
    version.state = State::AVAILABLE;
    version.status = absl::OkStatus();
    version.loaded = stamp;
    spdlog::info("model {}: version {} is loaded", Quote(model.config.name()), number);
    return;
  }
  version.failed = stamp;
  ++version.failures;
  version.next_try = Clock::now() + settings_.retry_pause;
  if (version.servable == nullptr) {
    version.state = State::END;
    version.status = loaded.status();
  }
  spdlog::warn("model {}: cannot load {}: {}", Quote(model.config.name()), Quote(folder),
               loaded.status().message());
}

void ModelFolders::Publish(const Watched& model) {
  ServedModel served{"folder", {model.versions.begin(), model.versions.end()}, model.labels};
  if (const auto& tenants = model.config.tenants(); !tenants.empty())
    served.tenants.emplace(tenants.begin(), tenants.end());
  models_
      .Update(
          Models::kServer, model.config.name(),
          [&](const auto&, int64_t) { return std::make_shared<ServedModel>(std::move(served)); })
      .IgnoreError();
}

}  // namespace tensorweir
