// Encodes a run's trace for the clients of GraphService and of MasterService.
#pragma once

#include <span>

#include "core/runtime/trace.h"
#include "tensorweir/compat/master.pb.h"
#include "tensorweir/v1/session.pb.h"

namespace tensorweir {

// Returns the device's name as TensorFlow's clients know it.
inline std::string FullName(const DeviceInfo& device) {
  return "/job:localhost/replica:0/task:0" + device.name();
}

void EncodeTrace(const RunTrace& trace, std::span<const DeviceInfo> devices,
                 v1::RunMetadata& metadata);
void EncodeTrace(const RunTrace& trace, std::span<const DeviceInfo> devices,
                 compat::RunMetadata& metadata);

}  // namespace tensorweir
