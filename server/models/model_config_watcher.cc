#include "server/models/model_config_watcher.h"

#include "google/protobuf/util/message_differencer.h"
#include "server/support/config_file.h"
#include "server/support/periodic.h"

namespace tensorweir {
namespace {

using google::protobuf::util::MessageDifferencer;

constexpr std::chrono::milliseconds kTick(100);

size_t FingerprintOfFolders(const compat::ModelServerConfig& config) {
  size_t fingerprint = 0;
  for (const compat::ModelConfig& model : config.model_config_list().config()) {
    const auto folders = VersionFolder::FindAll(model, VersionFolder::kAnywhere);
    if (!folders.ok()) continue;
    for (const VersionFolder& folder : std::views::values(*folders))
      fingerprint += folder.Fingerprint();
  }
  return fingerprint;
}

}  // namespace

absl::Status ModelConfigWatcher::Start() {
  RETURN_IF_ERROR(ReadConfigFile(settings_.config_file, applied_));
  RETURN_IF_ERROR(WithContext(folders_.Start(applied_), Quote(settings_.config_file)));
  last_read_ = Clock::now();
  thread_ = Periodically(kTick, [this] { Tick(); });
  return absl::OkStatus();
}

void ModelConfigWatcher::Tick() {
  const bool is_forced = is_asked_.exchange(false);
  const std::chrono::seconds pause = settings_.config_pause;
  if (!is_forced && (pause.count() == 0 || Clock::now() - last_read_ < pause)) return;
  const absl::Status outcome = Reread(is_forced);
  last_read_ = Clock::now();
  // A failure that repeats at every reading is logged once.
  if (std::exchange(last_outcome_, outcome) == outcome && !is_forced) return;
  const std::string_view occasion = is_forced ? "SIGHUP: " : "";
  if (outcome.ok()) return spdlog::info("{}the models are reloaded", occasion);
  spdlog::error("{}the models stay as they were: {}", occasion, outcome.message());
}

absl::Status ModelConfigWatcher::Reread(bool is_forced) {
  compat::ModelServerConfig config;
  RETURN_IF_ERROR(ReadConfigFile(settings_.config_file, config));
  if (!is_forced && MessageDifferencer::Equals(config, applied_)) return absl::OkStatus();
  const size_t fingerprint = FingerprintOfFolders(config);
  if (is_forced || !refusal_ || refusal_->fingerprint != fingerprint ||
      !MessageDifferencer::Equals(config, refusal_->config)) {
    refusal_ = {config, fingerprint};
  } else if (refusal_->failures > settings_.versions.max_retries ||
             Clock::now() < refusal_->next_try) {
    return refusal_->cause;
  }
  absl::Status status = WithContext(folders_.Configure(config), Quote(settings_.config_file));
  if (status.ok()) {
    applied_ = std::move(config);
    refusal_.reset();
  } else {
    refusal_->cause = status;
    ++refusal_->failures;
    refusal_->next_try = Clock::now() + settings_.versions.retry_pause;
  }
  return status;
}

}  // namespace tensorweir
