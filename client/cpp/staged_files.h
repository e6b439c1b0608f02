// Writing the files of an export so that they are whole or absent, as the server does its own.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace tensorweir::client {

// Nothing is replaced, and no file is left behind, unless Commit succeeds.
class StagedFiles {
 public:
  // The names of temporary folders end with this. A file "lock" in each is locked while it is used.
  static constexpr std::string_view kSuffix = ".tensorweir-part";

  explicit StagedFiles(std::filesystem::path folder) : target_(std::move(folder)) {}
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles();

  // A `name` starts a new file, as in a FileChunk.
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
  Path own_folder_;  // The export's, if it is one. It is then the end of `target_`.
  Path stage_;
  std::vector<Path> names_;  // In `target_`, and until then in the folder "new" of `stage_`.
  int lock_ = -1;
  int file_ = -1;
};

}  // namespace tensorweir::client
