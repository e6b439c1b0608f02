// The interface to the memory of a device other than the host.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"

namespace tensorweir {

// The memory is handed out in blocks. Any thread may call these methods.
//
// Copies and kernels take effect in the order of the calls that asked for them, but maybe later. So
// a block may be let go as soon as its last use has been asked for.
class DeviceMemory {
 public:
  struct Fetch {
    void* block;
    void* to;
    int64_t bytes;
  };

  virtual ~DeviceMemory() = default;

  // Returns a handle to uninitialised bytes, which keeps this object alive, or RESOURCE_EXHAUSTED.
  virtual absl::StatusOr<std::shared_ptr<void>> Allocate(int64_t bytes) = 0;

  // These two are done with the host's bytes when they return. Small fetches share one wait.
  virtual absl::Status Upload(const void* from, void* block, int64_t bytes) = 0;
  virtual absl::Status Download(std::span<const Fetch> fetches) = 0;
  // Copies to a block of another device of the same evaluator, without waiting for either.
  virtual absl::Status Send(void* block, DeviceMemory& target, void* to, int64_t bytes) = 0;

  // Frees the blocks that are kept for recycling.
  virtual void ReleaseIdleBlocks() = 0;

  // Waits for all that has been asked for so far.
  virtual absl::Status Wait() = 0;
};

}  // namespace tensorweir
