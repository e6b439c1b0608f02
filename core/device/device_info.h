// What the rest of the server knows of a device.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/device/device_fault.h"
#include "core/tensor/device_memory.h"

namespace tensorweir {

struct DeviceInfo {
  std::string type;  // It is "CPU" or "GPU".
  int index = 0;
  std::string description;
  int64_t memory_bytes = 0;
  std::string evaluator = "cpu";
  std::string platform;  // It is in lower case with underscores, as in "/ts:opencl:nvidia_cuda:0".
  std::string hardware_name;
  std::string hardware_type = "CPU";
  int64_t max_block_bytes = INT64_MAX;  // No tensor on it can be larger.
  DeviceMemory* memory = nullptr;       // It is null for the host.
  const DeviceFault* fault = nullptr;   // It is null for the host too.

  std::string name() const { return absl::StrCat("/device:", type, ":", index); }
  bool is_usable() const { return fault == nullptr || fault->ok(); }
};

// A device is named by its position in the server's list.
inline constexpr int kHost = 0;
inline constexpr int kAnyDevice = -1;

// Returns the device whose memory this is.
inline int DeviceWith(const DeviceMemory* memory, std::span<const DeviceInfo> devices) {
  const auto found = std::ranges::find(devices, memory, &DeviceInfo::memory);
  return found == devices.end() ? kHost : static_cast<int>(found - devices.begin());
}

}  // namespace tensorweir
