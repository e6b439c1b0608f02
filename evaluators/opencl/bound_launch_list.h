// Turns a primitive's launch list into a kernel that runs on one OpenCL device.
#pragma once

#include <memory>

#include "core/device/evaluator.h"
#include "core/tensor/device_memory.h"
#include "evaluators/opencl/program_cache.h"
#include "evaluators/opencl/queue.h"
#include "kernels/gpu/launch_list.h"

namespace tensorweir::opencl {

// Refers to the parts of a device that its kernels use, which outlive the kernels.
struct Machine {
  const Limits& limits;
  Queue& queue;
  DeviceMemory& memory;
  ProgramCache& programs;
  DeviceCounters& counters;
};

// Builds a call's programs. Running the result only enqueues them.
absl::StatusOr<std::unique_ptr<ir::Kernel>> BindLaunchList(const ir::Call& call,
                                                           const Machine& machine);

}  // namespace tensorweir::opencl
