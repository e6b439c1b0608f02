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
  int64_t memory_bytes = 0;  // The most to take on each device. Zero means nine tenths of it.
  std::string cache_dir;     // For compiled programs. Empty keeps none on disk.
  // Takes the device of this number alone, counting round again past the last.
  std::optional<int> only_one;
  // Changes what kernels are told of a device, so that one device can try the paths of others.
  std::function<void(opencl::Limits&)> adjust;
};

// The user's cache folder for programs, or none if the user has no home.
std::string DefaultOpenClCache();

// One for each usable device, the strongest first. Others are logged and left out, so without a
// driver there are none.
Evaluators MakeOpenClEvaluators(const OpenClOptions& options);

}  // namespace tensorweir
