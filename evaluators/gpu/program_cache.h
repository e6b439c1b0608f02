// Builds programs, and caches them by their source text.
#pragma once

#include <atomic>
#include <filesystem>
#include <future>
#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "base/mutex.h"
#include "core/device/evaluator.h"
#include "evaluators/gpu/driver.h"

namespace Eigen {
class ThreadPoolInterface;
}

namespace tensorweir::gpu {

// Holds the kernel of one program, which all plans share.
struct Program {
  std::shared_future<absl::Status> built;  // There is a kernel once this gives OK.
  std::unique_ptr<DeviceKernel> kernel;
};

// Caches a device's programs in memory and on disk. Any thread may call it.
class ProgramCache {
 public:
  // An empty `folder` keeps nothing on disk.
  ProgramCache(Driver& driver, std::filesystem::path folder, DeviceCounters& counters);
  ~ProgramCache();

  // Returns at once. A new program is built on another thread, side by side with others.
  std::shared_ptr<Program> Get(const std::string& source, const std::string& kernel);

 private:
  absl::Status MakeKernel(const std::string& source, const std::string& kernel, Program& program);
  void Save(const std::string& key, const DeviceKernel& kernel);

  Driver& driver_;
  const std::string identity_;
  const std::filesystem::path folder_;
  DeviceCounters& counters_;
  std::atomic<int64_t> saved_ = 0;
  std::once_flag warned_;
  Mutex mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<Program>> by_source_ ABSL_GUARDED_BY(mutex_);
  size_t limit_ ABSL_GUARDED_BY(mutex_);  // At this size, programs that no plan holds are evicted.
  // This comes last, since it finishes its builds when it is destroyed.
  const std::unique_ptr<Eigen::ThreadPoolInterface> builders_;
};

}  // namespace tensorweir::gpu
