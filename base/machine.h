// What this process may use of the machine. In a container that is less than the machine has.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tensorweir {

struct CgroupLimits {
  std::optional<int64_t> memory_bytes;
  std::optional<double> cores;
};

// Returns the tightest limits of the process's control group and of those above it, in cgroup v1 or
// v2. It reads /proc/self/cgroup and /sys/fs/cgroup below `root`.
CgroupLimits ReadCgroupLimits(const std::string& root = "/");

// Returns the machine's memory, or the container's limit if that is less.
int64_t UsableMemory();
// Returns how many processors the process may run on, or its CPU quota, rounded up, if that is
// less.
int UsableCores();

// Returns the most that all accounts may hold together: --max_memory_mb, or else UsableMemory less
// headroom for what nobody is charged for, such as code, stacks and the network's buffers.
int64_t HostMemoryLimit();

}  // namespace tensorweir
