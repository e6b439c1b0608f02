#include "evaluators/gpu/program_cache.h"

#include <algorithm>

#include "Eigen/ThreadPool"
#include "base/errors.h"
#include "base/machine.h"
#include "evaluators/gpu/program_file.h"
#include "spdlog/spdlog.h"

namespace tensorweir::gpu {
namespace {

// Programs that plans hold do not count against this limit.
constexpr size_t kMaxIdlePrograms = 1024;
constexpr int64_t kMaxFolderBytes = int64_t{512} << 20;
constexpr int64_t kSavesPerTrim = 256;

// A build also waits for the disk and for the driver's own processes, so even a small machine gains
// from a few at once. Each may take hundreds of MiB.
int CountBuilders() { return std::clamp(UsableCores(), 4, 16); }

}  // namespace

ProgramCache::ProgramCache(Driver& driver, std::filesystem::path folder, DeviceCounters& counters)
    : driver_(driver),
      identity_(driver.Identity()),
      folder_(std::move(folder)),
      counters_(counters),
      limit_(kMaxIdlePrograms),
      builders_(std::make_unique<Eigen::ThreadPool>(CountBuilders(), /*allow_spinning=*/false)) {}

ProgramCache::~ProgramCache() = default;

std::shared_ptr<Program> ProgramCache::Get(const std::string& source, const std::string& kernel) {
  MutexLock lock(mutex_);
  if (by_source_.size() >= limit_) {
    absl::erase_if(by_source_, [](const auto& entry) { return entry.second.use_count() == 1; });
    limit_ = by_source_.size() + kMaxIdlePrograms;
  }
  if (const auto found = by_source_.find(source); found != by_source_.end()) return found->second;
  const auto program = std::make_shared<Program>();
  const auto outcome = std::make_shared<std::promise<absl::Status>>();
  program->built = outcome->get_future().share();
  by_source_.emplace(source, program);
  lock.unlock();
  builders_->Schedule([this, source, kernel, program, outcome] {
    const absl::Status status = MakeKernel(source, kernel, *program);
    if (!status.ok()) {  // The next plan that needs it tries again.
      const MutexLock forget(mutex_);
      by_source_.erase(source);
    }
    outcome->set_value(status);
  });
  return program;
}

absl::Status ProgramCache::MakeKernel(const std::string& source, const std::string& kernel,
                                      Program& program) try {
  const std::string key = identity_ + source;
  if (const auto binary = folder_.empty() ? std::nullopt : ReadProgram(folder_, key)) {
    if (auto loaded = driver_.Load(*binary, kernel); loaded.ok()) {
      program.kernel = *std::move(loaded);
      ++counters_.programs_loaded;
      return absl::OkStatus();
    }
  }
  ASSIGN_OR_RETURN(program.kernel, driver_.Build(source, kernel));
  ++counters_.programs_built;
  Save(key, *program.kernel);
  return absl::OkStatus();
} catch (const std::bad_alloc&) {
  return ResourceExhausted("the system has no room to build a kernel");
}

void ProgramCache::Save(const std::string& key, const DeviceKernel& kernel) {
  const std::string binary = folder_.empty() ? "" : kernel.Binary();
  if (binary.empty()) return;
  if (saved_++ % kSavesPerTrim == 0) TrimPrograms(folder_, kMaxFolderBytes);
  const absl::Status status = WriteProgram(folder_, key, binary);
  if (status.ok()) return;
  std::call_once(warned_, [&] {
    spdlog::warn("{}; programs will be built again after a restart (--opencl_cache_dir)",
                 status.message());
  });
}

}  // namespace tensorweir::gpu
