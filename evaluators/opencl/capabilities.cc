#include "evaluators/opencl/capabilities.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace tensorweir::opencl {
namespace {

// Returns the multiply-adds that a compute unit starts in a cycle. Makers mean unlike things by a
// unit, and OpenCL has no query for this.
int LanesOf(const cl::Device& device) {
  if (IsOfType(device, CL_DEVICE_TYPE_CPU)) return 1;  // Our kernels seldom vectorize there.
  const std::string vendor = device.getInfo<CL_DEVICE_VENDOR>();
  if (absl::StrContains(vendor, "NVIDIA")) return 128;
  if (absl::StrContains(vendor, "AMD") || absl::StrContains(vendor, "Advanced Micro")) return 64;
  return absl::StrContains(vendor, "Intel") ? 8 : 16;
}

}  // namespace

absl::Status CheckIsCapable(const cl::Device& device) {
  // The version reads "OpenCL MAJOR.MINOR ...".
  if (const std::string version = device.getInfo<CL_DEVICE_VERSION>(); version < "OpenCL 1.2")
    return FailedPrecondition("it has ", Quote(version), ", and 1.2 is needed");
  if (!device.getInfo<CL_DEVICE_AVAILABLE>() || !device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() ||
      !device.getInfo<CL_DEVICE_ENDIAN_LITTLE>() ||
      device.getInfo<CL_DEVICE_PROFILE>() != "FULL_PROFILE")
    return FailedPrecondition("it is unavailable, big-endian, embedded, or without a compiler");
  return absl::OkStatus();
}

DeviceInfo Describe(const cl::Device& device, int index, int64_t max_bytes) {
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  const std::string platform_name = platform.getInfo<CL_PLATFORM_NAME>();
  const auto memory = static_cast<int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
  DeviceInfo info{
      .type = "GPU",
      .index = index,
      .memory_bytes = max_bytes > 0 ? std::min(max_bytes, memory) : memory / 10 * 9,
      .evaluator = "opencl",
      .platform = absl::StrReplaceAll(absl::AsciiStrToLower(platform_name), {{" ", "_"}}),
      .hardware_name = std::string(absl::StripAsciiWhitespace(device.getInfo<CL_DEVICE_NAME>())),
      .hardware_type = IsOfType(device, CL_DEVICE_TYPE_GPU)   ? "GPU"
                       : IsOfType(device, CL_DEVICE_TYPE_CPU) ? "CPU"
                                                              : "ACCELERATOR",
      .max_block_bytes = static_cast<int64_t>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>())};
  info.description =
      absl::StrCat(info.hardware_name, ", an OpenCL ", info.hardware_type, " on ", platform_name);
  return info;
}

gpu::Limits LimitsOf(const cl::Device& device) {
  gpu::Limits limits{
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
  return limits;
}

// The host flushes denormals too. Warnings would go to the server's log.
std::string BuildOptionsOf(const cl::Device& device) {
  const bool rounds =
      (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  return absl::StrCat("-cl-std=CL1.2 -w -cl-denorms-are-zero",
                      rounds ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
}

std::string IdentityOf(const cl::Device& device) {
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  return absl::StrJoin({platform.getInfo<CL_PLATFORM_VERSION>(), device.getInfo<CL_DEVICE_NAME>(),
                        device.getInfo<CL_DEVICE_VERSION>(), device.getInfo<CL_DRIVER_VERSION>(),
                        BuildOptionsOf(device), std::string()},
                       "\n");
}

DeviceRates NominalRatesOf(const cl::Device& device) {
  const double gigahertz = std::max(device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>(), 500U) / 1e3;
  const double peak = gigahertz * device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>() * LanesOf(device);
  // A product reaches about half of the peak, and four multiply-adds are one unit of work.
  return {.product_work_per_ns = peak / 8, .other_work_per_ns = peak / 64};
}

}  // namespace tensorweir::opencl
