// Keeps what is served in step with --model_config_file.
#pragma once

#include "server/models/model_folders.h"

namespace tensorweir {

class ModelConfigWatcher {
 public:
  // The arguments must outlive it.
  ModelConfigWatcher(ModelFolders& folders, const FolderSettings& settings)
      : folders_(folders), settings_(settings) {}

  // Starts the folders with what the file says.
  absl::Status Start();
  // Asks the watcher's thread to read and apply the file, changed or not, and to log the outcome.
  void RereadSoon() { is_asked_ = true; }

 private:
  using Clock = StopToken::Clock;

  // A configuration that was refused is tried again as a version is: at once if its folders change,
  // and else a few times.
  struct Refusal {
    compat::ModelServerConfig config;
    size_t fingerprint = 0;
    absl::Status cause;
    int failures = 0;
    Clock::time_point next_try;
  };

  void Tick();
  absl::Status Reread(bool is_forced);

  ModelFolders& folders_;
  const FolderSettings& settings_;
  std::atomic<bool> is_asked_ = false;
  compat::ModelServerConfig applied_;
  std::optional<Refusal> refusal_;
  absl::Status last_outcome_;
  Clock::time_point last_read_;
  std::jthread thread_;
};

}  // namespace tensorweir
