// Devices as the compiler sees them, and the words for where a node runs.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/graph/node.h"
#include "core/tensor/device_memory.h"

namespace tensorweir {

struct DeviceInfo {
  std::string type;  // "CPU" or "GPU"
  int index = 0;
  std::string description;
  int64_t memory_bytes = 0;
  std::string evaluator = "cpu";
  std::string platform;  // In lower case with underscores, as in "/ts:opencl:nvidia_cuda:0".
  std::string hardware_name;
  std::string hardware_type = "CPU";
  double speedup = 1;              // Over the host, on large steps. Only a guide.
  DeviceMemory* memory = nullptr;  // Null for the host.

  std::string name() const { return absl::StrCat("/device:", type, ":", index); }
};

// A device is named by its position in the server's list.
inline constexpr int kHost = 0;
inline constexpr int kAnyDevice = -1;

// The device whose memory this is.
int DeviceWith(const DeviceMemory* memory, std::span<const DeviceInfo> devices);

enum class Reason : uint8_t {
  kOnlyDevice,
  kRequested,
  kSubstitute,
  kColocated,
  kEvaluatorOrder,
  kCost,
  kUnsupported,
  kHostArithmetic,
  kHostFunction,
  kNoStep,
};
std::string_view Explain(Reason reason);

struct Placement {
  int device = kAnyDevice;
  Reason reason = Reason::kOnlyDevice;
  bool operator==(const Placement&) const = default;
};

struct NodePlacement {
  const Node* node;
  Placement placement;
};

// How a session chooses among the server's devices.
struct PlacementPolicy {
  // Evaluators that have devices, the preferred one first. None leaves the choice to the cost rule.
  std::vector<std::string> evaluators;
  bool soft = false;

  // Whether a node may ask for it. The host always serves, since some steps run nowhere else.
  bool Allows(const DeviceInfo& device) const;
};

// PlacementPolicy::evaluators, from a client's list.
absl::StatusOr<std::vector<std::string>> ChooseEvaluators(std::span<const std::string> names,
                                                          std::span<const DeviceInfo> devices);

// What a node's device string asks for, which may be any device.
absl::StatusOr<Placement> ResolveDevice(std::string_view requested,
                                        std::span<const DeviceInfo> devices,
                                        const PlacementPolicy& policy);

}  // namespace tensorweir
