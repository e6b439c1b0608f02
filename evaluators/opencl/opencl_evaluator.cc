#include "evaluators/opencl/opencl_evaluator.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/host_block.h"
#include "core/device/wave_evaluator.h"
#include "evaluators/opencl/bound_launch_list.h"
#include "evaluators/opencl/capabilities.h"
#include "evaluators/opencl/discovery.h"
#include "evaluators/opencl/memory.h"
#include "evaluators/opencl/probe.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

class OpenClEvaluator final : public WaveEvaluator, public std::enable_shared_from_this<Evaluator> {
 public:
  OpenClEvaluator(const cl::Device& device, const cl::Context& context, cl::CommandQueue commands,
                  int index, const OpenClOptions& options)
      : info_(opencl::Describe(device, index, options.memory_bytes)),
        limits_(opencl::LimitsOf(device)),
        queue_(std::move(commands), info_.name(), fault),
        memory_(context, queue_, {info_.memory_bytes, info_.max_block_bytes}, counters, claims,
                *this),
        programs_(context, device, options.cache_dir, counters) {
    info_.memory = &memory_;
    info_.fault = &fault;
    rates = opencl::NominalRatesOf(device);
    if (options.adjust) options.adjust(limits_);
  }

  DeviceInfo device() const override { return info_; }
  bool Supports(const ir::Call& call) const override { return opencl::Supports(call, limits_); }
  absl::StatusOr<std::unique_ptr<ir::Kernel>> BindWave(std::span<const ir::Chain> wave) override {
    RETURN_IF_ERROR(fault.status());
    return std::make_unique<opencl::BoundLaunchList>(
        wave, opencl::Machine{limits_, queue_, memory_, programs_, counters});
  }
  absl::Status AwaitBuild(const ir::Kernel& kernel) override {
    return static_cast<const opencl::BoundLaunchList&>(kernel).AwaitBuild();
  }

 private:
  DeviceInfo info_;
  opencl::Limits limits_;
  opencl::Queue queue_;
  opencl::Memory memory_;
  opencl::ProgramCache programs_;
};

absl::StatusOr<std::shared_ptr<Evaluator>> Open(const cl::Device& device, int index,
                                                const OpenClOptions& options) {
  RETURN_IF_ERROR(opencl::CheckIsCapable(device));
  cl_int error = CL_SUCCESS;
  const cl::Context context(device, nullptr, nullptr, nullptr, &error);
  RETURN_IF_ERROR(opencl::Check(error, "create a context"));
  cl::CommandQueue commands(context, device, 0, &error);
  RETURN_IF_ERROR(opencl::Check(error, "create a queue"));
  return std::make_shared<OpenClEvaluator>(device, context, std::move(commands), index, options);
}

// Devices of one identity share a measurement, so that its noise cannot rank one above another.
void Probe(Evaluator& device, const std::string& identity, Evaluator& host,
           const std::string& cache_dir, std::map<std::string, DeviceRates>& measured) {
  absl::Status status = opencl::CheckResults(device, host);
  if (const auto twin = measured.find(identity); twin != measured.end()) {
    device.rates = twin->second;
  } else if (status.ok()) {
    status = opencl::MeasureRates(device, cache_dir, identity);
    if (status.ok()) measured[identity] = device.rates;
  }
  const DeviceInfo info = device.device();
  info.memory->ReleaseIdleBlocks();
  if (status.ok()) return;
  device.fault.Set(DeviceFault::Kind::kFailedProbe,
                   FailedPrecondition(
                       info.name(), " is not used, since it failed the probe: ", status.message()));
  spdlog::warn("{}", device.fault.status().message());
}

// The order follows the drivers' figures, since measured ones could renumber cards at a restart.
std::vector<cl::Device> ChooseDevices(const OpenClOptions& options,
                                      std::vector<std::string>& notes) {
  std::vector<cl::Device> devices = opencl::FindDevices(options.only_gpus, notes);
  std::ranges::stable_sort(devices, std::greater(), [](const cl::Device& device) {
    return std::pair(opencl::IsOfType(device, CL_DEVICE_TYPE_GPU),
                     opencl::NominalRatesOf(device).product_work_per_ns);
  });
  if (options.only_one && !devices.empty()) return {devices[*options.only_one % devices.size()]};
  return devices;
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

void UseOnlySystemDrivers() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet.
  setenv("OPENCL_VENDOR_PATH", opencl::kSystemVendors, /*replace=*/0);
}

Evaluators MakeOpenClEvaluators(const OpenClOptions& options, Evaluator& host) {
  Evaluators evaluators;
  std::map<std::string, DeviceRates> measured;
  for (const cl::Device& device : ChooseDevices(options, host.notes)) {
    auto opened = Open(device, static_cast<int>(evaluators.size()), options);
    if (!opened.ok()) {
      host.notes.push_back(absl::StrCat("cannot use the device ",
                                        Quote(device.getInfo<CL_DEVICE_NAME>()), ": ",
                                        opened.status().message()));
      continue;
    }
    Evaluator& evaluator = *evaluators.emplace_back(*std::move(opened));
    // The parts of one card, which share its name, differ in their number of compute units.
    const std::string identity =
        absl::StrCat(opencl::IdentityOf(device), device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
    if (options.probes) Probe(evaluator, identity, host, options.cache_dir, measured);
  }
  for (const std::string& note : host.notes) spdlog::warn("{}", note);
  if (evaluators.empty()) {
    spdlog::info("no OpenCL {} was found, so all work runs on the CPU",
                 options.only_gpus ? "GPU" : "device");
  }
  const auto works = [](const auto& evaluator) { return evaluator->fault.ok(); };
  if (options.probes && std::ranges::any_of(evaluators, works)) {
    // The host keeps its estimate if it has no room for the probe.
    opencl::MeasureRates(host, options.cache_dir, host.device().description).IgnoreError();
    ReleaseIdleBlocks();
  }
  return evaluators;
}

}  // namespace tensorweir
