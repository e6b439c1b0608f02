// Where a node runs and why, and how a session chooses among devices.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/device/device_info.h"
#include "core/graph/node.h"

namespace tensorweir {

enum class Reason : uint8_t {
  kOnlyDevice,
  kRequested,
  kSubstitute,
  kColocated,
  kEvaluatorOrder,
  kCost,
  kNoRoom,
  kDeviceFault,
  kInitialValue,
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
  // These evaluators have devices, and the first is preferred. If the list is empty, the estimated
  // cost decides.
  std::vector<std::string> evaluators;
  bool soft = false;

  // Returns whether a node may ask for `device`. The host is always allowed, since some steps run
  // nowhere else.
  bool Allows(const DeviceInfo& device) const;
};

// Makes PlacementPolicy::evaluators from a client's list.
absl::StatusOr<std::vector<std::string>> ChooseEvaluators(std::span<const std::string> names,
                                                          std::span<const DeviceInfo> devices);

// Returns the device that a node's device string requests, which may be kAnyDevice.
absl::StatusOr<Placement> ResolveDevice(std::string_view requested,
                                        std::span<const DeviceInfo> devices,
                                        const PlacementPolicy& policy);

}  // namespace tensorweir
