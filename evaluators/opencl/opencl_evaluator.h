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
  std::string cache_dir;  // Programs and rates are kept here. If it is empty, none go to disk.
  // Checks each device's results, measures its rates and the host's, and tunes it. Without this,
  // results are trusted and rates are estimated.
  bool probes = false;
  // A driver that runs on the CPU is slow with any tile, and tuning it would take the host's time.
  bool tunes_cpus = false;
  // If this is set, only the device of this number is used, modulo the number of devices.
  std::optional<int> only_one;
  // Changes what kernels are told of a device, so that one device can try the paths of others.
  std::function<void(gpu::Limits&)> adjust;
};

// Returns the user's cache folder for programs, or "" if the user has no home folder.
std::string DefaultOpenClCache();

// Keeps the loader from the PoCL that it was installed with, which has no GPU, and would double the
// server's time to start and its idle memory. It must be called before any other thread starts.
void UseOnlySystemDrivers();

// Returns an evaluator for each device that opens, the strongest first. One that fails the probe
// has its fault set. What does not open is logged, and added to the notes of `host`.
Evaluators MakeOpenClEvaluators(const OpenClOptions& options, Evaluator& host);

}  // namespace tensorweir
