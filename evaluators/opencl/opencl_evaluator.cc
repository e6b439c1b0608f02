#include "evaluators/opencl/opencl_evaluator.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "evaluators/opencl/bound_launch_list.h"
#include "evaluators/opencl/memory.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

bool IsOfType(const cl::Device& device, cl_device_type type) {
  return (device.getInfo<CL_DEVICE_TYPE>() & type) != 0;
}

// OpenCL tells little of a device's speed. This puts a large GPU at 50 and a small one near 4.
double SpeedupOf(const cl::Device& device) {
  const double score = static_cast<double>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()) *
                       device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>();
  return IsOfType(device, CL_DEVICE_TYPE_CPU) ? 4 : std::clamp(score / 4000, 4.0, 50.0);
}

opencl::Limits LimitsOf(const cl::Device& device, const OpenClOptions& options) {
  opencl::Limits limits{
      .compute_units = static_cast<int>(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
      .parameter_bytes = static_cast<int>(device.getInfo<CL_DEVICE_MAX_PARAMETER_SIZE>()),
      .has_float64 = device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0,
      .unrolls = !IsOfType(device, CL_DEVICE_TYPE_CPU)};
  // A core does about one unit of work in a cycle, and a graphics processor's compute unit sixteen.
  const double cycles = 1e4 * std::max(device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>(), 1000U);
  limits.piece_cost =
      cycles * limits.compute_units * (IsOfType(device, CL_DEVICE_TYPE_CPU) ? 1 : 16);
  const size_t largest = std::min(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                                  device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>()[0]);
  // The matmul kernel's slabs take up to 80 bytes of local memory for each work-item.
  const size_t fitting = std::min<size_t>(largest, device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>() / 80);
  while (limits.group_size > 1 && std::cmp_greater(limits.group_size, fitting))
    limits.group_size /= 4;
  if (options.adjust) options.adjust(limits);
  return limits;
}

// The host flushes denormals too. Warnings would go to the server's log.
std::string BuildOptionsOf(const cl::Device& device) {
  const bool rounds =
      (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  return absl::StrCat("-cl-std=CL1.2 -w -cl-denorms-are-zero",
                      rounds ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
}

DeviceInfo Describe(const cl::Device& device, int index, const OpenClOptions& options) {
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  const std::string platform_name = platform.getInfo<CL_PLATFORM_NAME>();
  const auto memory = static_cast<int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
  DeviceInfo info{
      .type = "GPU",
      .index = index,
      .memory_bytes =
          options.memory_bytes > 0 ? std::min(options.memory_bytes, memory) : memory / 10 * 9,
      .evaluator = "opencl",
      .platform = absl::StrReplaceAll(absl::AsciiStrToLower(platform_name), {{" ", "_"}}),
      .hardware_name = std::string(absl::StripAsciiWhitespace(device.getInfo<CL_DEVICE_NAME>())),
      .hardware_type = IsOfType(device, CL_DEVICE_TYPE_GPU)   ? "GPU"
                       : IsOfType(device, CL_DEVICE_TYPE_CPU) ? "CPU"
                                                              : "ACCELERATOR",
      .speedup = SpeedupOf(device)};
  info.description =
      absl::StrCat(info.hardware_name, ", an OpenCL ", info.hardware_type, " on ", platform_name);
  return info;
}

class OpenClEvaluator final : public Evaluator, public std::enable_shared_from_this<Evaluator> {
 public:
  OpenClEvaluator(const cl::Device& device, const cl::Context& context, cl::CommandQueue commands,
                  int index, const OpenClOptions& options)
      : info_(Describe(device, index, options)),
        limits_(LimitsOf(device, options)),
        queue_(std::move(commands)),
        memory_(info_.name(), context, queue_,
                {info_.memory_bytes,
                 static_cast<int64_t>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>())},
                counters, *this),
        programs_(context, device, BuildOptionsOf(device), options.cache_dir, counters) {
    info_.memory = &memory_;
  }

  DeviceInfo device() const override { return info_; }
  bool Supports(const ir::Call& call) const override { return opencl::Supports(call, limits_); }
  absl::StatusOr<std::unique_ptr<ir::Kernel>> Bind(const ir::Call& call) override {
    auto kernel = opencl::BindLaunchList(call, {limits_, queue_, memory_, programs_, counters});
    if (!kernel.ok()) return WithContext(kernel.status(), info_.name());
    return kernel;
  }

 private:
  DeviceInfo info_;
  const opencl::Limits limits_;
  opencl::Queue queue_;
  opencl::Memory memory_;
  opencl::ProgramCache programs_;
};

absl::StatusOr<std::shared_ptr<Evaluator>> Open(const cl::Device& device, int index,
                                                const OpenClOptions& options) {
  // The version reads "OpenCL MAJOR.MINOR ...".
  if (const std::string version = device.getInfo<CL_DEVICE_VERSION>(); version < "OpenCL 1.2")
    return FailedPrecondition("it has ", Quote(version), ", and 1.2 is needed");
  if (!device.getInfo<CL_DEVICE_AVAILABLE>() || !device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() ||
      !device.getInfo<CL_DEVICE_ENDIAN_LITTLE>() ||
      device.getInfo<CL_DEVICE_PROFILE>() != "FULL_PROFILE")
    return FailedPrecondition("it is unavailable, big-endian, embedded, or without a compiler");
  cl_int error = CL_SUCCESS;
  const cl::Context context(device, nullptr, nullptr, nullptr, &error);
  RETURN_IF_ERROR(opencl::Check(error, "create a context"));
  cl::CommandQueue commands(context, device, 0, &error);
  RETURN_IF_ERROR(opencl::Check(error, "create a queue"));
  return std::make_shared<OpenClEvaluator>(device, context, std::move(commands), index, options);
}

std::vector<cl::Device> FindDevices(bool only_gpus) {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);  // It fails if there is no driver.
  std::vector<cl::Device> found;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(only_gpus ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ALL, &devices);
    found.insert(found.end(), devices.begin(), devices.end());
  }
  std::ranges::stable_sort(found, std::greater(), [](const cl::Device& device) {
    return std::pair(IsOfType(device, CL_DEVICE_TYPE_GPU), SpeedupOf(device));
  });
  return found;
}

}  // namespace

std::string DefaultOpenClCache() {
  // NOLINTBEGIN(concurrency-mt-unsafe): the environment is set only before threads start.
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  // NOLINTEND(concurrency-mt-unsafe)
  if (cache != nullptr && *cache != '\0') return absl::StrCat(cache, "/tensorweir/opencl");
  return home == nullptr ? "" : absl::StrCat(home, "/.cache/tensorweir/opencl");
}

Evaluators MakeOpenClEvaluators(const OpenClOptions& options) {
  Evaluators evaluators;
  std::vector<cl::Device> devices = FindDevices(options.only_gpus);
  if (options.only_one && !devices.empty()) devices = {devices[*options.only_one % devices.size()]};
  for (const cl::Device& device : devices) {
    if (auto opened = Open(device, static_cast<int>(evaluators.size()), options); opened.ok()) {
      evaluators.push_back(*std::move(opened));
    } else {
      spdlog::warn("leaving out the OpenCL device {}: {}", Quote(device.getInfo<CL_DEVICE_NAME>()),
                   opened.status().message());
    }
  }
  return evaluators;
}

}  // namespace tensorweir
