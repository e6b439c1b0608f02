// What a driver says of its device, in the terms of the rest of the server.
#pragma once

#include <string>

#include "core/device/evaluator.h"
#include "evaluators/opencl/bindings.h"
#include "kernels/gpu/launch_list.h"

namespace tensorweir::opencl {

// Fails with the reason if the device lacks something that our kernels need.
absl::Status CheckIsCapable(const cl::Device& device);

// `max_bytes` caps the memory that is taken. Zero means nine tenths of the device's.
DeviceInfo Describe(const cl::Device& device, int index, int64_t max_bytes);
gpu::Limits LimitsOf(const cl::Device& device);
std::string BuildOptionsOf(const cl::Device& device);
// Spells out the device, its driver and the build options, for the keys of what is kept on disk.
std::string IdentityOf(const cl::Device& device);

// Estimates the rates from the number of compute units, their maker and their clock.
DeviceRates NominalRatesOf(const cl::Device& device);

}  // namespace tensorweir::opencl
