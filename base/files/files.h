// The sandbox through which a session reads and writes files.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/files/file.h"

namespace tensorweir {

// A session can name the files under one folder, and can read those that a client uploaded with its
// model. No name leads anywhere else, by ".." or by a link.
class Files {
 public:
  // The names of uploaded files start with this.
  static constexpr char kUploaded[] = "upload:";
  // At most this much is read into memory in one piece, which is the limit of a protobuf message.
  static constexpr int64_t kMaxWholeFile = INT32_MAX;

  // Refuses every name.
  Files() = default;
  // `root` is absolute and has no links in it, or is empty.
  explicit Files(std::string root, std::shared_ptr<const TemporaryFolder> uploaded = nullptr)
      : root_(std::move(root)), uploaded_(std::move(uploaded)) {}

  // Returns the same files, of which none can be written.
  Files ReadOnly() const {
    Files files = *this;
    files.is_read_only_ = true;
    return files;
  }

  // Returns the same files, among which a link may also lead into `folder`, which is given as
  // `root` is. A name must still lie in `root`.
  Files WithLinksInto(std::string folder) const {
    Files files = *this;
    files.linked_ = std::move(folder);
    return files;
  }

  const std::string& root() const { return root_; }

  // Fails for a name that is out of reach, whether or not there is such a file.
  absl::Status Check(std::string_view name) const { return Resolve(name, false).status(); }
  bool AreSame(std::string_view a, std::string_view b) const {
    return Resolve(a, false) == Resolve(b, false);
  }
  bool IsFile(std::string_view name) const;
  bool IsFolder(std::string_view name) const;
  // Returns the names in a folder, sorted.
  absl::StatusOr<std::vector<std::string>> List(std::string_view folder) const;
  // Returns the files in a folder and below it, relative to it. Links to folders are not followed.
  absl::StatusOr<std::vector<std::string>> ListAll(std::string_view folder) const;

  absl::StatusOr<InputFile> Open(std::string_view name) const;
  absl::StatusOr<std::string> Read(std::string_view name) const;

  // These make the folders on the way. With `tidies`, they look through the file's folder, and
  // remove what a server that died was writing there.
  absl::StatusOr<OutputFile> Create(std::string_view name, bool tidies = true) const;
  absl::Status Write(std::string_view name, std::string_view content) const;
  absl::Status Copy(const Files& sources, std::string_view from, std::string_view to) const;
  // These two replace `to` in one step, and wait for the disk.
  absl::Status Move(std::string_view from, std::string_view to) const;
  absl::Status Link(std::string_view from, std::string_view to) const;
  // Removes a file or an empty folder, if it can.
  void Remove(std::string_view name) const;

 private:
  friend class StagedFolder;

  absl::StatusOr<std::string> Resolve(std::string_view name, bool writing) const;
  // Resolves a name for writing, makes its folder, and counts the new entries against the quota.
  absl::StatusOr<std::string> ResolveNew(std::string_view name) const;

  std::string root_;
  std::string linked_;
  bool is_read_only_ = false;
  std::shared_ptr<const TemporaryFolder> uploaded_;
};

std::string JoinPath(std::string_view folder, std::string_view name);
// These return what comes before the last slash, and what comes after it.
std::string FolderOf(std::string_view name);
std::string_view BaseName(std::string_view name);

}  // namespace tensorweir
