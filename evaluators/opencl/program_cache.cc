#include "evaluators/opencl/program_cache.h"

#include <algorithm>

#include "Eigen/ThreadPool"
#include "base/machine.h"
#include "evaluators/opencl/capabilities.h"
#include "evaluators/opencl/program_file.h"
#include "spdlog/spdlog.h"

namespace tensorweir::opencl {
namespace {

// Programs that plans hold do not count against this limit.
constexpr size_t kMaxIdlePrograms = 1024;
constexpr int64_t kMaxFolderBytes = int64_t{512} << 20;
constexpr int64_t kSavesPerTrim = 256;

// A build also waits for the disk and for the driver's own processes, so even a small machine gains
// from a few at once. Each may take hundreds of MiB.
int CountBuilders() { return std::clamp(UsableCores(), 4, 16); }

}  // namespace

ProgramCache::ProgramCache(cl::Context context, cl::Device device, std::filesystem::path folder,
                           DeviceCounters& counters)
    : context_(std::move(context)),
      device_(std::move(device)),
      options_(BuildOptionsOf(device_)),
      identity_(IdentityOf(device_)),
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
  ASSIGN_OR_RETURN(const cl::Program built, Build(source));
  cl_int error = CL_SUCCESS;
  const MutexLock lock(program.mutex);
  program.kernel = cl::Kernel(built, kernel.c_str(), &error);
  return Check(error, "create the kernel " + kernel);
} catch (const std::bad_alloc&) {
  return ResourceExhausted("the system has no room to build a kernel");
}

absl::StatusOr<cl::Program> ProgramCache::Build(const std::string& source) {
  const std::string key = identity_ + source;
  if (std::optional<cl::Program> loaded = Load(key)) {
    ++counters_.programs_loaded;
    return *std::move(loaded);
  }
  cl_int error = CL_SUCCESS;
  cl::Program program(context_, source, /*build=*/false, &error);
  RETURN_IF_ERROR(Check(error, "create a program"));
  if (const absl::Status status =
          Check(program.build({device_}, options_.c_str()), "build a kernel");
      !status.ok()) {
    const std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_);
    spdlog::debug("this program did not build:\n{}\n{}", source, log);
    return absl::Status(status.code(), absl::StrCat(status.message(), ": ", Quote(log)));
  }
  ++counters_.programs_built;
  Save(key, program);
  return program;
}

std::optional<cl::Program> ProgramCache::Load(const std::string& key) {
  const std::optional<std::string> binary =
      folder_.empty() ? std::nullopt : ReadProgram(folder_, key);
  if (!binary) return std::nullopt;
  cl_int error = CL_SUCCESS;
  cl::Program program(context_, {device_}, {{binary->begin(), binary->end()}}, nullptr, &error);
  if (error != CL_SUCCESS || program.build({device_}, options_.c_str()) != CL_SUCCESS)
    return std::nullopt;
  return program;
}

void ProgramCache::Save(const std::string& key, const cl::Program& program) {
  if (folder_.empty()) return;
  const cl::Program::Binaries binaries = program.getInfo<CL_PROGRAM_BINARIES>();
  if (binaries.empty() || binaries[0].empty()) return;
  if (saved_++ % kSavesPerTrim == 0) TrimPrograms(folder_, kMaxFolderBytes);
  const absl::Status status = WriteProgram(
      folder_, key, {reinterpret_cast<const char*>(binaries[0].data()), binaries[0].size()});
  if (status.ok()) return;
  std::call_once(warned_, [&] {
    spdlog::warn("{}; programs will be built again after a restart (--opencl_cache_dir)",
                 status.message());
  });
}

}  // namespace tensorweir::opencl
