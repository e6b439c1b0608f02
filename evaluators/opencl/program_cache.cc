#include "evaluators/opencl/program_cache.h"

#include "absl/strings/str_join.h"
#include "evaluators/opencl/program_file.h"
#include "spdlog/spdlog.h"

namespace tensorweir::opencl {
namespace {

// Programs that plans hold do not count against this limit.
constexpr size_t kMaxIdlePrograms = 1024;
constexpr int64_t kMaxFolderBytes = int64_t{512} << 20;
constexpr int64_t kSavesPerTrim = 256;

std::string IdentityOf(const cl::Device& device, const std::string& options) {
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  return absl::StrJoin({platform.getInfo<CL_PLATFORM_VERSION>(), device.getInfo<CL_DEVICE_NAME>(),
                        device.getInfo<CL_DEVICE_VERSION>(), device.getInfo<CL_DRIVER_VERSION>(),
                        options, std::string()},
                       "\n");
}

}  // namespace

ProgramCache::ProgramCache(cl::Context context, cl::Device device, std::string options,
                           std::filesystem::path folder, DeviceCounters& counters)
    : context_(std::move(context)),
      device_(std::move(device)),
      options_(std::move(options)),
      identity_(IdentityOf(device_, options_)),
      folder_(std::move(folder)),
      counters_(counters),
      limit_(kMaxIdlePrograms) {}

absl::StatusOr<std::shared_ptr<Program>> ProgramCache::Get(const std::string& source,
                                                           const std::string& kernel) {
  std::shared_ptr<Program> program;
  {
    const MutexLock lock(mutex_);
    if (by_source_.size() >= limit_) {
      absl::erase_if(by_source_, [](const auto& entry) { return entry.second.use_count() == 1; });
      limit_ = by_source_.size() + kMaxIdlePrograms;
    }
    std::shared_ptr<Program>& entry = by_source_[source];
    if (entry == nullptr) entry = std::make_shared<Program>();
    program = entry;
  }
  // Only those who need this program wait for it. After a failure the next of them tries again.
  const MutexLock lock(program->mutex);
  if (program->kernel() != nullptr) return program;
  ASSIGN_OR_RETURN(const cl::Program built, Build(source));
  cl_int error = CL_SUCCESS;
  cl::Kernel made(built, kernel.c_str(), &error);
  RETURN_IF_ERROR(Check(error, "create the kernel " + kernel));
  program->kernel = std::move(made);
  return program;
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
