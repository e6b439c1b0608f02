// The GPU evaluator's driver interface, on OpenCL.
#pragma once

#include <memory>

#include "evaluators/gpu/driver.h"
#include "evaluators/opencl/bindings.h"

namespace tensorweir::opencl {

// Gives the device a context of its own, since devices may be of different vendors.
absl::StatusOr<std::unique_ptr<gpu::Driver>> OpenDriver(const cl::Device& device);

}  // namespace tensorweir::opencl
