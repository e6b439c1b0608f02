#include "server/models/asset_copies.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <csignal>
#include <optional>

namespace tensorweir {
namespace {

constexpr char kAssets[] = "assets";

// Returns nothing if the system will not say.
std::optional<bool> IsOpenForWriting(const std::string& path) {
  // A network's file system refuses a lease for other reasons too, and knows no other machine's
  // writers.
  constexpr int64_t kZfsMagic = 0x2FC12FC1;
  constexpr int64_t kXfsMagic = 0x58465342;
  constexpr int64_t kLocal[] = {EXT4_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
                                kXfsMagic,        TMPFS_MAGIC,       OVERLAYFS_SUPER_MAGIC,
                                kZfsMagic};
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct statfs system{};
  if (!file || fstatfs(*file, &system) != 0 || std::ranges::count(kLocal, system.f_type) == 0)
    return std::nullopt;
  // A writer that came before the lease ends with `file` would have SIGIO kill the process.
  if (fcntl(*file, F_SETSIG, SIGURG) != 0) return std::nullopt;
  if (fcntl(*file, F_SETLEASE, F_RDLCK) == 0) return false;
  return errno == EAGAIN ? std::optional(true) : std::nullopt;
}

absl::StatusOr<bool> IsCutFrom(const InputFile& part, const InputFile& whole) {
  constexpr int64_t kPieceBytes = 1 << 20;
  if (part.size() >= whole.size()) return false;
  const int64_t last = std::max<int64_t>(part.size() - 1, 0);
  ASSIGN_OR_RETURN(const std::string around, whole.Read(last, part.size() + 1 - last));
  if (around.find_first_of("\r\n") != std::string::npos) return false;
  for (int64_t at = 0; at < part.size(); at += kPieceBytes) {
    const int64_t bytes = std::min(kPieceBytes, part.size() - at);
    if (part.Read(at, bytes) != whole.Read(at, bytes)) return false;
  }
  return true;
}

}  // namespace

absl::Status CheckAssetsAreClosed(const VersionFolder& folder, bool has_settled) {
  for (const std::string& name : folder.List(kAssets)) {
    const std::optional<bool> is_open = IsOpenForWriting(JoinPath(folder.path(), name));
    if (!is_open.value_or(!has_settled)) continue;
    return absl::UnavailableError(
        Quote(name) + (is_open ? " is still being written" : " has only just been written"));
  }
  return absl::OkStatus();
}

absl::Status CheckAssetsAreNotCut(const VersionFolder& folder, const VersionFolder& earlier) {
  const Files files = folder.GraphsFiles();
  const Files earlier_files = earlier.GraphsFiles();
  for (const std::string& name : folder.List(kAssets)) {
    const absl::StatusOr<InputFile> part = files.Open(name);
    const absl::StatusOr<InputFile> whole = earlier_files.Open(name);
    if (!part.ok() || !whole.ok() || !IsCutFrom(*part, *whole).value_or(false)) continue;
    return Corrupt(name, "it is cut short: it is the first ", part->size(),
                   " of the live version's ", whole->size(),
                   " bytes. If it is whole, end it with a line break");
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
