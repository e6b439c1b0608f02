#pragma once

#include <atomic>
#include <thread>

#include "server/serving/load_version.h"

namespace tensorweir {

// What TensorFlow Serving's flags set. A pause of zero means that there is one look, at the start.
struct FolderSettings {
  compat::ModelServerConfig config;  // Unless there is a file.
  std::string config_file;
  std::chrono::seconds config_pause{};
  std::chrono::seconds folder_pause{};
  LoadSettings load;
  int max_retries = 0;
  std::chrono::microseconds retry_pause{};
  bool allows_labels_of_absent_versions = false;
};

// Serves the numbered folders under base paths, and follows them as they come and go.
class ModelFolders {
 public:
  ModelFolders(Sessions& sessions, Models& models, FolderSettings settings)
      : sessions_(sessions), models_(models), settings_(std::move(settings)) {}
  ~ModelFolders() { is_stopping_ = true; }

  // Loads what is there, and goes on looking. A version that fails to load is only logged.
  absl::Status Start();
  // For a client's configuration, whose paths must be in `data_dir` or be served already.
  absl::Status Reconfigure(compat::ModelServerConfig config, const std::string& data_dir);

 private:
  using Clock = StopToken::Clock;

  struct Version : ServedModel::Version {
    // Stamps of its files: at the last look, when it was loaded, and when a load last failed.
    std::optional<size_t> seen, loaded, failed;
    int failures = 0;
    Clock::time_point next_try;
  };
  struct Watched {
    compat::ModelConfig config;
    std::map<std::string, int64_t> labels;
    std::map<int64_t, Version> versions;
    absl::Status trouble;  // The last that was logged.
  };

  // The rest need mutex_. With `waits`, a folder is loaded only if it has not changed since the
  // last look.
  absl::Status Apply(const compat::ModelServerConfig& config);
  // A label moves only once its version is loaded.
  void MoveLabels(Watched& model) const;
  static absl::Status CheckLabels(const Watched& model);
  void Follow(Watched& model, bool waits);
  void Refresh(Watched& model, int64_t number, const std::string& folder, bool waits);
  void Publish(const Watched& model);
  absl::Status RereadFile();

  Sessions& sessions_;
  Models& models_;
  const FolderSettings settings_;
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;  // Guards the next three, and is held while a version loads.
  std::map<std::string, Watched> watched_;
  std::optional<compat::ModelServerConfig> from_file_;
  absl::Status file_trouble_;
  std::jthread folder_thread_;
  std::jthread config_thread_;
};

}  // namespace tensorweir
