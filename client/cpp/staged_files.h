// Writing the files of an export so that they are whole or absent, as the server does its own.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace tensorweir::client {

// Stages files in a temporary folder. Nothing is replaced, and no file is left behind, unless
// Commit succeeds.
class StagedFiles {
 public:
  // The names of temporary folders end with this. A file "lock" in each is locked while it is used.
  static constexpr std::string_view kSuffix = ".tensorweir-part";

  explicit StagedFiles(std::filesystem::path folder) : target_(std::move(folder)) {}
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles();

  // Appends `data`. A `name` that is not empty starts a new file, as in a FileChunk.
  absl::Status Add(const std::filesystem::path& name, std::string_view data);
  absl::Status Commit();

 private:
  using Path = std::filesystem::path;

  absl::Status MakeStage(const Path& first);
  absl::Status StartFile(const Path& name);
  absl::Status EndFile();
  bool Exchange() const;
  absl::Status MoveEach(const Path& mark) const;

  Path target_;
  Path own_folder_;  // If the export is a folder, this is its name, and `target_` ends with it.
  Path stage_;
  // The names are relative to `target_`, and until Commit to the folder "new" of `stage_`.
  std::vector<Path> names_;
  int lock_ = -1;
  int file_ = -1;
};

}  // namespace tensorweir::client
