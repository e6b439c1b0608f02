// Builds OpenCL programs, and caches them by their source text.
#pragma once

#include <atomic>
#include <filesystem>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "base/mutex.h"
#include "core/device/evaluator.h"
#include "evaluators/opencl/driver.h"

namespace Eigen {
class ThreadPoolInterface;
}

namespace tensorweir::opencl {

// Holds the kernel of one program, which all plans share.
struct Program {
  std::shared_future<absl::Status> built;  // There is a kernel once this gives OK.
  // The mutex is held from setting the arguments until the enqueue.
  Mutex mutex;
  cl::Kernel kernel ABSL_GUARDED_BY(mutex);
};

// Caches a device's programs in memory and on disk. Any thread may call it.
class ProgramCache {
 public:
  // An empty `folder` keeps nothing on disk.
  ProgramCache(cl::Context context, cl::Device device, std::filesystem::path folder,
               DeviceCounters& counters);
  ~ProgramCache();

  // Returns at once. A new program is built on another thread, side by side with others.
  std::shared_ptr<Program> Get(const std::string& source, const std::string& kernel);

 private:
  absl::Status MakeKernel(const std::string& source, const std::string& kernel, Program& program);
  absl::StatusOr<cl::Program> Build(const std::string& source);
  std::optional<cl::Program> Load(const std::string& key);
  void Save(const std::string& key, const cl::Program& program);

  const cl::Context context_;
  const cl::Device device_;
  const std::string options_;
  const std::string identity_;  // It describes the device, its driver and the options.
  const std::filesystem::path folder_;
  DeviceCounters& counters_;
  std::atomic<int64_t> saved_ = 0;
  std::once_flag warned_;
  Mutex mutex_;  // It is never held together with a program's mutex.
  absl::flat_hash_map<std::string, std::shared_ptr<Program>> by_source_ ABSL_GUARDED_BY(mutex_);
  size_t limit_ ABSL_GUARDED_BY(mutex_);  // At this size, programs that no plan holds are evicted.
  // This comes last, since it finishes its builds when it is destroyed.
  const std::unique_ptr<Eigen::ThreadPoolInterface> builders_;
};

}  // namespace tensorweir::opencl
