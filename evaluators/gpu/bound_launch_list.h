// Turns a step's launch list into a kernel that runs on one device.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/device/evaluator.h"
#include "core/tensor/device_memory.h"
#include "evaluators/gpu/program_cache.h"
#include "evaluators/gpu/queue.h"
#include "kernels/gpu/launch_list.h"

namespace tensorweir::gpu {

// Refers to the parts of a device that its kernels use, which outlive the kernels.
struct Machine {
  const Limits& limits;
  Queue& queue;
  DeviceMemory& memory;
  ProgramCache& programs;
  DeviceCounters& counters;
};

// Runs chains that share no results. Running it only enqueues its launches.
class BoundLaunchList final : public ir::Kernel {
 public:
  // Starts to build the programs.
  BoundLaunchList(std::span<const ir::Chain> wave, LaunchList launch_list, const Machine& machine);

  absl::Status AwaitBuild() const;
  absl::Status Run(void* const* args, const ir::KernelContext& context) const override;

 private:
  absl::Status EnqueueAll(std::span<void* const> blocks, const ir::KernelContext& context) const;
  int64_t GroupsInPiece(const Launch& launch) const;
  absl::Status EndPiece(std::shared_ptr<Event>& previous, const ir::KernelContext& context) const;

  const Machine machine_;
  LaunchList launch_list_;
  size_t arguments_ = 0;
  int64_t pieces_;  // Each launch is cut into about so many.
  bool is_long_;
  std::vector<std::shared_ptr<Program>> programs_;  // There is one for each launch.
};

}  // namespace tensorweir::gpu
