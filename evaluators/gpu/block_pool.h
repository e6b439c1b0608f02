// The caching allocator of a device's memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>

#include "base/mutex.h"
#include "core/device/claims.h"
#include "evaluators/gpu/queue.h"

namespace tensorweir::gpu {

// Allocates a device's blocks. It keeps freed ones, since the driver takes long to make one and may
// wait for the device to free one. Those in use and those kept stay under `Limits::total` together.
// Any thread may call it.
class BlockPool {
 public:
  struct Limits {
    int64_t total;
    int64_t block;
  };

  BlockPool(Queue& queue, Limits limits, std::atomic<int64_t>& used, DeviceClaims& claims)
      : queue_(queue), limits_(limits), claims_(claims), used_(used) {}

  // Returns the handle of a block of exactly this size.
  absl::StatusOr<std::shared_ptr<void>> Take(int64_t bytes);
  void Give(std::shared_ptr<void> block, int64_t bytes);
  // Frees all the kept blocks.
  void Empty();

 private:
  absl::StatusOr<std::shared_ptr<void>> Create(int64_t bytes);
  // Frees kept blocks, the largest first, until at most `bytes` of them are left.
  void Trim(int64_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Queue& queue_;
  const Limits limits_;
  DeviceClaims& claims_;
  // The mutex is held while Take waits for the queue.
  Mutex mutex_;
  std::atomic<int64_t>& used_;  // It changes under the mutex, and statistics read it without.
  int64_t peak_ ABSL_GUARDED_BY(mutex_) = 0;
  std::multimap<int64_t, std::shared_ptr<void>> idle_
      ABSL_GUARDED_BY(mutex_);  // The key is the size.
  int64_t idle_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace tensorweir::gpu
