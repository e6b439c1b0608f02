#include "base/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/limits.h"

namespace tensorweir {
namespace {

namespace fs = std::filesystem;

// A file that is missing, or that says "max" or -1, sets no limit and gives no numbers.
std::vector<int64_t> ReadLimit(const fs::path& path) {
  std::vector<int64_t> numbers;
  std::ifstream file(path);
  for (int64_t number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

void Tighten(const fs::path& group, CgroupLimits& found) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    for (const int64_t bytes : ReadLimit(group / name))
      found.memory_bytes = std::min(bytes, found.memory_bytes.value_or(bytes));
  }
  std::vector<int64_t> quota = ReadLimit(group / "cpu.max");
  if (quota.empty()) {
    quota = ReadLimit(group / "cpu.cfs_quota_us");
    std::ranges::copy(ReadLimit(group / "cpu.cfs_period_us"), std::back_inserter(quota));
  }
  if (quota.size() != 2) return;
  const double cores = static_cast<double>(quota[0]) / static_cast<double>(quota[1]);
  found.cores = std::min(cores, found.cores.value_or(cores));
}

const CgroupLimits& OwnLimits() {
  static const CgroupLimits found = ReadCgroupLimits();
  return found;
}

}  // namespace

CgroupLimits ReadCgroupLimits(const std::string& root) {
  CgroupLimits found;
  std::ifstream memberships(fs::path(root) / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // A line is "ID:CONTROLLERS:PATH". Version 2 names no controller, and has no folder for one.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    for (std::string_view controller : absl::StrSplit(fields[1], ',')) {
      if (!controller.empty() && controller != "cpu" && controller != "memory") continue;
      // A container may have its own group mounted at the top, where PATH then leads nowhere.
      fs::path group = fs::path(root) / "sys/fs/cgroup" / controller;
      Tighten(group, found);
      for (const fs::path& name : fs::path(fields[2]).relative_path())
        Tighten(group /= name, found);
    }
  }
  return found;
}

int64_t UsableMemory() {
  static const int64_t bytes = std::min(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE),
                                        OwnLimits().memory_bytes.value_or(INT64_MAX));
  return bytes;
}

int UsableCores() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return static_cast<int>(std::min<double>(cores, std::ceil(OwnLimits().cores.value_or(cores))));
}

int64_t HostMemoryLimit() {
  if (limits.memory_bytes > 0) return limits.memory_bytes;
  constexpr int64_t kLeastHeadroom = int64_t{128} << 20;
  const int64_t usable = UsableMemory();
  return usable - std::max(usable / 8, std::min(kLeastHeadroom, usable / 2));
}

}  // namespace tensorweir
