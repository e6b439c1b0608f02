#include "evaluators/gpu/tuning.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <thread>

#include "base/host_block.h"
#include "evaluators/gpu/program_file.h"
#include "evaluators/gpu/trial.h"
#include "spdlog/spdlog.h"

namespace tensorweir::gpu {
namespace {

// The first is the default, whose results the probe has checked. Smaller tiles take fewer
// registers, so more work-groups run at once.
constexpr std::array<RegisterTile, 5> kCandidates = {{{8, 8}, {8, 4}, {4, 8}, {4, 4}, {8, 2}}};
// A smaller gain may be noise.
constexpr double kMinGain = 1.05;

std::string NameOf(RegisterTile tile) { return absl::StrCat(tile.rows, " x ", tile.columns); }

// Returns a product that has four work-groups for each compute unit, and takes a few milliseconds.
ir::Call FillingProduct(const Limits& limits, const DeviceRates& rates) {
  constexpr double kNanoseconds = 4e6;
  const auto side = static_cast<int64_t>(std::ceil(std::sqrt(4.0 * limits.compute_units)) *
                                         std::sqrt(limits.group_size) * kCandidates[0].rows);
  const double depth =
      kNanoseconds * rates.product_work_per_ns / (ir::EstimateCost(Product(side, side, 256)) / 256);
  return Product(side, side, static_cast<int64_t>(std::clamp(depth, 256.0, 1024.0)) / 64 * 64);
}

absl::StatusOr<RegisterTile> Measure(GpuEvaluator& device, Limits limits,
                                     const std::stop_token& stop) {
  const ir::Call call = FillingProduct(limits, device.rates);
  // All are bound before any runs, so that their programs build side by side.
  std::array<std::unique_ptr<ir::Kernel>, kCandidates.size()> kernels;
  for (size_t i = 0; i < kCandidates.size(); ++i) {
    limits.tuned_tile = [i] { return kCandidates[i]; };
    ASSIGN_OR_RETURN(kernels[i], device.BindWith(call, limits));
  }
  Tensor expected;
  const auto time = [&](size_t i) -> absl::StatusOr<double> {
    ASSIGN_OR_RETURN(const Trial trial, Trial::Of(call, device, std::move(kernels[i])));
    ASSIGN_OR_RETURN(const Tensor result, trial.Result());
    if (i == 0) expected = result;
    RETURN_IF_ERROR(Compare(result, expected));
    return Time([&] { return trial.Run(); });
  };
  ASSIGN_OR_RETURN(double to_beat, time(0));
  to_beat /= kMinGain;
  RegisterTile best = kCandidates[0];
  for (size_t i = 1; i < kCandidates.size(); ++i) {
    if (stop.stop_requested()) return absl::CancelledError("the server is stopping");
    // A candidate that does not build, or gives wrong results, is passed over.
    if (const absl::StatusOr<double> ns = time(i); ns.ok() && *ns < to_beat) {
      to_beat = *ns;
      best = kCandidates[i];
    }
  }
  RETURN_IF_ERROR(device.fault.status());
  return best;
}

RegisterTile MeasureAndKeep(GpuEvaluator& device, const std::filesystem::path& folder,
                            const std::string& key, const std::stop_token& stop) try {
  const absl::StatusOr<RegisterTile> tile = Measure(device, device.limits(), stop);
  const DeviceInfo info = device.device();
  info.memory->ReleaseIdleBlocks();
  ReleaseIdleBlocks();
  if (!tile.ok()) {
    spdlog::info("{} is not tuned: {}", info.name(), tile.status().message());
    return {};
  }
  spdlog::info("{} is tuned, and multiplies in tiles of {}", info.name(), NameOf(*tile));
  // The program cache warns of a folder that cannot be written.
  if (!folder.empty()) WriteProgram(folder, key, NameOf(*tile)).IgnoreError();
  return *tile;
} catch (const std::bad_alloc&) {
  return {};
}

}  // namespace

std::shared_ptr<Evaluator> Tune(std::shared_ptr<GpuEvaluator> device,
                                const std::filesystem::path& folder, const std::string& identity) {
  const std::string key = absl::StrCat("tile 1\n", identity);
  const std::string kept = folder.empty() ? "" : ReadProgram(folder, key).value_or("");
  if (const auto* tile = std::ranges::find(kCandidates, kept, NameOf); tile != kCandidates.end()) {
    device->limits().tuned_tile = [tile] { return *tile; };
    return device;
  }
  std::promise<RegisterTile> outcome;
  device->limits().tuned_tile = [tile = outcome.get_future().share()] { return tile.get(); };
  // The thread's blocks keep the device alive, so the device cannot be what joins the thread.
  struct Owner {
    std::shared_ptr<GpuEvaluator> device;
    std::jthread thread;
  };
  const auto owner = std::make_shared<Owner>(std::move(device));
  owner->thread = std::jthread([&device = *owner->device, folder, key,
                                outcome = std::move(outcome)](const std::stop_token& stop) mutable {
    outcome.set_value(MeasureAndKeep(device, folder, key, stop));
  });
  return {owner, owner->device.get()};
}

}  // namespace tensorweir::gpu
