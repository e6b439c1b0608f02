// Serves the numbered folders under base paths, and follows them as they come and go.
#pragma once

#include <atomic>
#include <thread>

#include "base/mutex.h"
#include "server/models/watched_model.h"

namespace tensorweir {

// What TensorFlow Serving's flags set. A pause of zero means that nothing is polled.
struct FolderSettings {
  compat::ModelServerConfig config;  // Unless there is a file.
  std::string config_file;
  std::chrono::seconds config_pause{};
  std::chrono::seconds folder_pause{};
  VersionSettings versions;
};

class ModelFolders {
 public:
  ModelFolders(Sessions& sessions, Models& models, FolderSettings settings)
      : sessions_(sessions), models_(models), settings_(std::move(settings)) {}
  ~ModelFolders() { Stop(); }

  // Loads what is there, and goes on looking. A version that fails to load is only logged.
  absl::Status Start(const compat::ModelServerConfig& config);
  // Cancels a load that is under way, and all later ones.
  void Stop() { is_stopping_ = true; }
  // Whether each model has a live version. One that has had any always has.
  bool is_ready() const { return is_ready_; }

  // Loads what the operator's `config` needs beside what is served, and only then changes over. It
  // changes nothing if a version that it newly asks for cannot be loaded.
  absl::Status Configure(const compat::ModelServerConfig& config);
  // The same for a client's, whose paths must be in `data_dir` or be served already. This also
  // fails, after the change, if a model that it left as it was still has no live version.
  absl::Status ConfigureForClient(compat::ModelServerConfig config, const std::string& data_dir);

 private:
  using Watched = std::map<std::string, WatchedModel>;
  // By the model's name. One that is not listed has none.
  using Bounds = std::map<std::string, std::string>;
  enum class Occasion : bool { kStart, kReload };

  // The rest need mutex_.
  absl::Status Apply(const compat::ModelServerConfig& config, const Bounds& bounds,
                     Occasion occasion);
  absl::StatusOr<WatchedModel> Prepare(const compat::ModelConfig& config, const std::string& bounds,
                                       Occasion occasion);
  void LookAtAll();
  // Puts it in the place of its namesake.
  void Install(WatchedModel model);
  void Publish(const WatchedModel& model);
  absl::Status CheckAllAreLive() const;

  Sessions& sessions_;
  Models& models_;
  const FolderSettings settings_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> is_ready_ = false;
  Mutex mutex_;  // Guards watched_, and is held while a version loads.
  Watched watched_;
  std::jthread folder_thread_;
};

}  // namespace tensorweir
