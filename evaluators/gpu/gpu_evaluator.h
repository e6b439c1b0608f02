// The evaluator of a device that runs generated kernels, on any driver.
#pragma once

#include <filesystem>
#include <memory>

#include "core/device/evaluator.h"
#include "evaluators/gpu/bound_launch_list.h"
#include "evaluators/gpu/memory.h"

namespace tensorweir::gpu {

// It must be owned by a std::shared_ptr, since each block of its memory keeps it alive.
class GpuEvaluator final : public Evaluator, public std::enable_shared_from_this<Evaluator> {
 public:
  // An empty `cache_folder` keeps no program on disk.
  GpuEvaluator(std::unique_ptr<Driver> driver, DeviceInfo info, Limits limits,
               std::filesystem::path cache_folder);

  DeviceInfo device() const override { return info_; }
  bool Supports(const ir::Call& call) const override { return gpu::Supports(call, limits_); }
  std::optional<View> PackedView(const ir::Call& call) const override {
    return gpu::PackedView(call);
  }
  int64_t TileBytes() const override { return limits_.tile_bytes; }
  bool TakesWaves() const override { return true; }
  absl::StatusOr<std::unique_ptr<ir::Kernel>> Bind(const ir::Call& call) override {
    return BindWith(call, limits_);
  }
  absl::StatusOr<std::unique_ptr<ir::Kernel>> BindWave(std::span<const ir::Chain> wave) override {
    return BindWith(wave, limits_);
  }
  absl::Status AwaitBuild(const ir::Kernel& kernel) override {
    return static_cast<const BoundLaunchList&>(kernel).AwaitBuild();
  }

  // They may be changed until the first call is bound for a plan.
  Limits& limits() { return limits_; }
  // Binds a call as if the device had other limits, with the same size of work-group.
  absl::StatusOr<std::unique_ptr<ir::Kernel>> BindWith(const ir::Call& call, const Limits& limits);

 private:
  absl::StatusOr<std::unique_ptr<ir::Kernel>> BindWith(std::span<const ir::Chain> wave,
                                                       const Limits& limits);

  const std::unique_ptr<Driver> driver_;
  DeviceInfo info_;
  Limits limits_;
  Queue queue_;
  Memory memory_;
  ProgramCache programs_;
};

}  // namespace tensorweir::gpu
