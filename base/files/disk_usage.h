// Disk quotas: the accounting of the files that each account has written.
#pragma once

#include <set>
#include <string>

#include "base/account.h"
#include "base/mutex.h"

namespace tensorweir {

// A DiskUsage tracks the size of the folders that belong to one account. Any thread may use it.
//
// Files are also replaced and removed, by the operator too. So it keeps an upper estimate, which
// only grows, and measures the folders again whenever that estimate would pass the quota.
class DiskUsage {
 public:
  // Each file and folder costs this beside its content, so that empty ones are not free.
  static constexpr int64_t kBytesPerEntry = 4096;

  // The result lasts as long as the process.
  static DiskUsage& Of(const Account& account);

  explicit DiskUsage(const Account& account) : account_(account) {}

  void AddFolder(const std::string& path);
  void RemoveFolder(const std::string& path);
  // Counts bytes that are about to be written in one of the folders, or refuses them.
  absl::Status Add(int64_t bytes);

 private:
  int64_t Measure() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Account& account_;
  Mutex mutex_;
  std::set<std::string> folders_ ABSL_GUARDED_BY(mutex_);
  int64_t estimate_ ABSL_GUARDED_BY(mutex_) = 0;
  bool is_measured_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace tensorweir
