// Atomic writes of a folder of several files, which is then either whole or absent.
#pragma once

#include "base/files/files.h"

namespace tensorweir {

// A file format describes its folders with this. Names are relative to the folder.
struct FolderLayout {
  // A folder without this file is not taken to be of the format.
  std::string_view mark;
  // Returns whether a file of the old folder would be wrong beside the new ones.
  bool (*is_outdated)(std::string_view file);
  // Returns whether a subfolder is one of the format's.
  bool (*is_own_folder)(std::string_view folder);
};

// The files are written apart, and nothing is replaced or left behind unless Commit succeeds.
class StagedFolder {
 public:
  // `files` must outlive it.
  static absl::StatusOr<StagedFolder> Begin(const Files& files, const std::string& name);

  // The new files go in the folder `base` of `staged`.
  const Files& staged() const { return staged_; }
  std::string base() const { return std::string(BaseName(name_)); }

  // Other files that are in the folder stay there. If the server dies meanwhile, the folder is the
  // whole of either the old or the new. Where the two cannot be exchanged in one step, it may also
  // be left without its mark.
  absl::Status Commit(const FolderLayout& layout);

 private:
  StagedFolder(const Files& files, std::string name, std::string path,
               std::shared_ptr<const TemporaryFolder> stage)
      : files_(files),
        name_(std::move(name)),
        path_(std::move(path)),
        stage_(std::move(stage)),
        staged_(stage_->path() + "/new") {}

  std::string StagedPath() const { return absl::StrCat(stage_->path(), "/new/", base()); }
  bool Exchange(const FolderLayout& layout) const;
  absl::Status MoveEach(const FolderLayout& layout, std::vector<std::string> names) const;

  const Files& files_;
  std::string name_;
  std::string path_;
  std::shared_ptr<const TemporaryFolder> stage_;
  Files staged_;
};

}  // namespace tensorweir
