#include "evaluators/opencl/opencl_evaluator.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/host_block.h"
#include "evaluators/gpu/probe.h"
#include "evaluators/gpu/tuning.h"
#include "evaluators/opencl/capabilities.h"
#include "evaluators/opencl/discovery.h"
#include "evaluators/opencl/opencl_driver.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

absl::StatusOr<std::shared_ptr<gpu::GpuEvaluator>> Open(const cl::Device& device, int index,
                                                        const OpenClOptions& options) {
  RETURN_IF_ERROR(opencl::CheckIsCapable(device));
  ASSIGN_OR_RETURN(std::unique_ptr<gpu::Driver> driver, opencl::OpenDriver(device));
  auto evaluator = std::make_shared<gpu::GpuEvaluator>(
      std::move(driver), opencl::Describe(device, index, options.memory_bytes),
      opencl::LimitsOf(device), options.cache_dir);
  evaluator->rates = opencl::NominalRatesOf(device);
  if (options.adjust) options.adjust(evaluator->limits());
  return evaluator;
}

// Devices of one identity share a measurement, so that its noise cannot rank one above another.
void Probe(Evaluator& device, const std::string& identity, Evaluator& host,
           const std::string& cache_dir, std::map<std::string, DeviceRates>& measured) {
  absl::Status status = gpu::CheckResults(device, host);
  if (const auto twin = measured.find(identity); twin != measured.end()) {
    device.rates = twin->second;
  } else if (status.ok()) {
    status = gpu::MeasureRates(device, cache_dir, identity);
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
  std::vector<std::pair<std::shared_ptr<gpu::GpuEvaluator>, std::string>> untuned;
  for (const cl::Device& device : ChooseDevices(options, host.notes)) {
    auto opened = Open(device, static_cast<int>(evaluators.size()), options);
    if (!opened.ok()) {
      host.notes.push_back(absl::StrCat("cannot use the device ",
                                        Quote(device.getInfo<CL_DEVICE_NAME>()), ": ",
                                        opened.status().message()));
      continue;
    }
    // The parts of one card, which share its name, differ in their number of compute units.
    const std::string identity =
        absl::StrCat(opencl::IdentityOf(device), device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
    if (options.probes) Probe(**opened, identity, host, options.cache_dir, measured);
    if (options.probes && (*opened)->fault.ok() &&
        (options.tunes_cpus || !opencl::IsOfType(device, CL_DEVICE_TYPE_CPU)))
      untuned.emplace_back(*opened, identity);
    evaluators.push_back(*std::move(opened));
  }
  for (const std::string& note : host.notes) spdlog::warn("{}", note);
  if (evaluators.empty()) {
    spdlog::info("no OpenCL {} was found, so all work runs on the CPU",
                 options.only_gpus ? "GPU" : "device");
  }
  const auto works = [](const auto& evaluator) { return evaluator->fault.ok(); };
  if (options.probes && std::ranges::any_of(evaluators, works)) {
    // The host keeps its estimate if it has no room for the probe.
    gpu::MeasureRates(host, options.cache_dir, host.device().description).IgnoreError();
    ReleaseIdleBlocks();
  }
  // This comes last, since its builds would disturb the measurement of the host.
  for (const auto& [device, identity] : untuned)
    evaluators[device->device().index] = gpu::Tune(device, options.cache_dir, identity);
  return evaluators;
}

}  // namespace tensorweir
