#pragma once

#include <memory>

#include "evaluators/opencl/program_cache.h"
#include "evaluators/opencl/queue.h"
#include "kernels/gpu/launch_list.h"

namespace tensorweir::opencl {

// The parts of a device that its kernels use, and that outlive them.
struct Machine {
  const Limits& limits;
  Queue& queue;
  DeviceMemory& memory;
  ProgramCache& programs;
  DeviceCounters& counters;
};

// Builds a call's programs. Running the result only enqueues them.
absl::StatusOr<std::unique_ptr<ir::Kernel>> BindRecipe(const ir::Call& call,
                                                       const Machine& machine);

}  // namespace tensorweir::opencl
