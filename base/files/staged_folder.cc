#include "base/files/staged_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include "base/mutex.h"

namespace tensorweir {
namespace {

namespace fs = std::filesystem;

// A link is there even if it leads nowhere.
bool IsThere(const fs::path& path) {
  struct stat facts{};
  return lstat(path.c_str(), &facts) == 0;
}

// Whether files can be made beside `folder`, and then be moved into it.
bool HasRoomBeside(const fs::path& folder) {
  struct stat own{};
  struct stat outer{};
  return stat(folder.c_str(), &own) != 0 ||
         (stat(folder.parent_path().c_str(), &outer) == 0 && own.st_dev == outer.st_dev &&
          access(folder.parent_path().c_str(), W_OK) == 0);
}

// Makes a folder open to those who could use `like`, and to nobody else.
bool CopyAccess(const fs::path& like, const fs::path& folder) {
  struct stat facts{};
  return stat(like.c_str(), &facts) == 0 && (facts.st_mode & S_IWUSR) != 0 &&
         chown(folder.c_str(), facts.st_uid, facts.st_gid) == 0 &&
         chmod(folder.c_str(), facts.st_mode & ALLPERMS) == 0;
}

}  // namespace

absl::StatusOr<StagedFolder> StagedFolder::Begin(const Files& files, const std::string& name) {
  ASSIGN_OR_RETURN(std::string path, files.ResolveNew(name));
  if (IsThere(path) && !files.IsFolder(name))
    return FailedPrecondition("cannot write the folder ", Quote(name), ": a file has that name");
  const std::string parent = HasRoomBeside(path) ? fs::path(path).parent_path().native() : path;
  RemoveAbandoned(parent);
  ASSIGN_OR_RETURN(auto stage, TemporaryFolder::MakeIn(parent, name));
  return StagedFolder(files, name, std::move(path), std::move(stage));
}

absl::Status StagedFolder::Commit(const FolderLayout& layout) {
  static Mutex mutex;
  const MutexLock lock(mutex);
  if (!IsThere(path_)) {
    if (rename(StagedPath().c_str(), path_.c_str()) != 0) return SystemError("write", name_);
    return SyncFolderOf(path_, name_);
  }
  ASSIGN_OR_RETURN(std::vector<std::string> names, staged_.ListAll(base()));
  for (const std::string& name : names) {
    const std::string target = JoinPath(name_, name);
    RETURN_IF_ERROR(files_.Check(target));
    if (files_.IsFolder(target))
      return FailedPrecondition("cannot write ", Quote(target), ": a folder has that name");
  }
  if (IsThere(fs::path(path_) / layout.mark) && Exchange(layout)) return SyncFolderOf(path_, name_);
  return MoveEach(layout, std::move(names));
}

// What is to stay is linked into the new folder first, so that no moment is without it. A folder of
// somebody else's is not, since they may be writing in it.
bool StagedFolder::Exchange(const FolderLayout& layout) const {
  const fs::path staged = StagedPath();
  std::error_code error;
  for (fs::recursive_directory_iterator entry(path_, error); entry != fs::end(entry);
       entry.increment(error)) {
    const fs::path name = entry->path().lexically_relative(path_);
    const fs::path copy = staged / name;
    if (fs::is_directory(entry->symlink_status(error))) {
      if (!layout.is_own_folder(name.begin()->native())) return false;
      fs::create_directory(copy, error);
      if (error || !CopyAccess(entry->path(), copy)) return false;
    } else if (layout.is_outdated(name.native()) || IsThere(copy)) {
      continue;
    } else if (link(entry->path().c_str(), copy.c_str()) != 0) {
      return false;
    }
    if (!SyncFolderOf(copy, name_).ok()) return false;
  }
  return !error && CopyAccess(path_, staged) &&
         renameat2(AT_FDCWD, staged.c_str(), AT_FDCWD, path_.c_str(), RENAME_EXCHANGE) == 0;
}

// The old mark goes first and the new one comes last. A failure puts everything back.
absl::Status StagedFolder::MoveEach(const FolderLayout& layout,
                                    std::vector<std::string> names) const {
  const fs::path folder = path_;
  std::vector<std::string> old = {std::string(layout.mark)};
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error); entry != fs::end(entry);
       entry.increment(error)) {
    const fs::path name = entry->path().lexically_relative(folder);
    if (!layout.is_own_folder(name.begin()->native())) entry.disable_recursion_pending();
    if (layout.is_outdated(name.native()) && files_.IsFile(JoinPath(name_, name.native())))
      old.push_back(name);
  }
  old.insert(old.end(), names.begin(), names.end());
  std::ranges::stable_partition(names,
                                [&](const std::string& name) { return name != layout.mark; });
  for (const std::string& name : names)
    RETURN_IF_ERROR(files_.ResolveNew(JoinPath(name_, name)).status());

  std::vector<std::pair<fs::path, fs::path>> moved;
  absl::Status status;
  const auto move = [&](const fs::path& from, const fs::path& to, const std::string& name) {
    if (status.ok() && rename(from.c_str(), to.c_str()) != 0)
      status = SystemError("write", JoinPath(name_, name));
    if (status.ok()) moved.emplace_back(from, to);
  };
  for (const std::string& name : old) {
    if (IsThere(folder / name))
      move(folder / name, absl::StrCat(stage_->path(), "/old-", moved.size()), name);
  }
  for (const std::string& name : names) move(fs::path(StagedPath()) / name, folder / name, name);
  for (const std::string& name : names) {
    if (status.ok()) status = SyncFolderOf(folder / name, JoinPath(name_, name));
  }
  if (status.ok()) return status;
  for (const auto& [from, to] : std::views::reverse(moved)) fs::rename(to, from, error);
  return status;
}

}  // namespace tensorweir
