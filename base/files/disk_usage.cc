#include "base/files/disk_usage.h"

#include <sys/stat.h>

#include <filesystem>
#include <map>

#include "base/errors.h"

namespace tensorweir {

DiskUsage& DiskUsage::Of(const Account& account) {
  static Mutex mutex;
  static auto* const usages = new std::map<const Account*, DiskUsage>;
  const MutexLock lock(mutex);
  return usages->try_emplace(&account, account).first->second;
}

void DiskUsage::AddFolder(const std::string& path) {
  const MutexLock lock(mutex_);
  folders_.insert(path);
  std::error_code ignored;
  if (!std::filesystem::is_empty(path, ignored)) is_measured_ = false;
}

void DiskUsage::RemoveFolder(const std::string& path) {
  const MutexLock lock(mutex_);
  folders_.erase(path);
}

absl::Status DiskUsage::Add(int64_t bytes) {
  const int64_t quota = account_.limits.disk_bytes;
  const MutexLock lock(mutex_);
  const bool is_held =
      quota < INT64_MAX && Account::Overdraft::Current() != Account::Overdraft::Size::kUnbounded;
  if (is_held && (!is_measured_ || bytes > quota - estimate_)) {
    estimate_ = Measure();
    is_measured_ = true;
    if (bytes > quota - estimate_) {
      return ResourceExhausted("cannot write ", bytes, " more bytes: the tenant's files take ",
                               estimate_, ", and its quota is ", quota, " (disk_mb)");
    }
  }
  estimate_ += bytes;
  return absl::OkStatus();
}

int64_t DiskUsage::Measure() const {
  namespace fs = std::filesystem;
  int64_t bytes = 0;
  for (const std::string& folder : folders_) {
    std::error_code error;
    // An error ends the walk, so a folder such as lost+found would hide the files after it.
    constexpr auto kOptions = fs::directory_options::skip_permission_denied;
    for (fs::recursive_directory_iterator entry(folder, kOptions, error); entry != fs::end(entry);
         entry.increment(error)) {
      struct stat facts{};
      if (lstat(entry->path().c_str(), &facts) != 0) continue;
      bytes += kBytesPerEntry + (S_ISREG(facts.st_mode) ? facts.st_size : 0);
    }
  }
  return bytes;
}

}  // namespace tensorweir
