#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "core/device/evaluator.h"
#include "evaluators/opencl/driver.h"

namespace tensorweir::opencl {

// The kernel of one built program, which all plans share.
struct Program {
  std::mutex mutex;  // Held to build it, and from setting its arguments until it is enqueued.
  cl::Kernel kernel;
};

// A device's programs, in memory and on disk. Any thread may call.
class ProgramCache {
 public:
  // An empty `folder` keeps nothing on disk.
  ProgramCache(cl::Context context, cl::Device device, std::string options,
               std::filesystem::path folder, DeviceCounters& counters);

  absl::StatusOr<std::shared_ptr<Program>> Get(const std::string& source,
                                               const std::string& kernel);

 private:
  absl::StatusOr<cl::Program> Build(const std::string& source);
  std::optional<cl::Program> Load(const std::string& key);
  void Save(const std::string& key, const cl::Program& program);

  const cl::Context context_;
  const cl::Device device_;
  const std::string options_;
  const std::string identity_;  // Of the device, its driver and the options.
  const std::filesystem::path folder_;
  DeviceCounters& counters_;
  std::atomic<int64_t> saved_ = 0;
  std::once_flag warned_;
  std::mutex mutex_;  // Guards the rest.
  absl::flat_hash_map<std::string, std::shared_ptr<Program>> by_source_;
  size_t limit_;
};

}  // namespace tensorweir::opencl
