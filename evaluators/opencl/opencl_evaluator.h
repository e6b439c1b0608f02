// The OpenCL back end's entry point, which finds the devices and makes an evaluator for each.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "core/device/evaluator.h"
#include "kernels/gpu/launch_list.h"

namespace tensorweir {

struct OpenClOptions {
  bool only_gpus = true;
  // This caps the memory that is taken on each device. Zero means nine tenths of the device's.
  int64_t memory_bytes = 0;
  std::string cache_dir;  // Compiled programs are kept here. If it is empty, none goes to disk.
  // If this is set, only the device of this number is used, modulo the number of devices.
  std::optional<int> only_one;
  // Changes what kernels are told of a device, so that one device can try the paths of others.
  std::function<void(opencl::Limits&)> adjust;
};

// Returns the user's cache folder for programs, or "" if the user has no home folder.
std::string DefaultOpenClCache();

// Returns an evaluator for each usable device, the strongest first. Other devices are logged and
// left out. Without a driver the list is empty.
Evaluators MakeOpenClEvaluators(const OpenClOptions& options);

}  // namespace tensorweir
