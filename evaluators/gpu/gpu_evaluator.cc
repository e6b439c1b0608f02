#include "evaluators/gpu/gpu_evaluator.h"

#include <utility>

namespace tensorweir::gpu {

GpuEvaluator::GpuEvaluator(std::unique_ptr<Driver> driver, DeviceInfo info, Limits limits,
                           std::filesystem::path cache_folder)
    : driver_(std::move(driver)),
      info_(std::move(info)),
      limits_(std::move(limits)),
      queue_(*driver_, info_.name(), fault),
      memory_(queue_, {info_.memory_bytes, info_.max_block_bytes}, counters, claims, *this),
      programs_(*driver_, std::move(cache_folder), counters) {
  // Tiles this large keep the device busy, and leave its memory to other values.
  constexpr int64_t kTilesInMemory = 64;
  limits_.tile_bytes = info_.memory_bytes / kTilesInMemory;
  info_.memory = &memory_;
  info_.fault = &fault;
}

absl::StatusOr<std::unique_ptr<ir::Kernel>> GpuEvaluator::BindWith(const ir::Call& call,
                                                                   const Limits& limits) {
  const ir::Chain chain{{call}};
  return BindWith(std::span(&chain, 1), limits);
}

absl::StatusOr<std::unique_ptr<ir::Kernel>> GpuEvaluator::BindWith(std::span<const ir::Chain> wave,
                                                                   const Limits& limits) {
  RETURN_IF_ERROR(fault.status());
  return std::make_unique<BoundLaunchList>(wave, MakeLaunchList(wave, limits),
                                           Machine{limits_, queue_, memory_, programs_, counters});
}

}  // namespace tensorweir::gpu
