// Allocation on a device, and copies to and from it.
#pragma once

#include <memory>

#include "core/device/evaluator.h"
#include "core/tensor/device_memory.h"
#include "evaluators/gpu/block_pool.h"
#include "evaluators/gpu/staging.h"

namespace tensorweir::gpu {

// Implements DeviceMemory for one device.
class Memory final : public DeviceMemory {
 public:
  // `owner` owns all the arguments and this object, and each block keeps `owner` alive.
  Memory(Queue& queue, BlockPool::Limits limits, DeviceCounters& counters, DeviceClaims& claims,
         std::enable_shared_from_this<Evaluator>& owner)
      : queue_(queue),
        counters_(counters),
        owner_(owner),
        pool_(queue, limits, counters.used_bytes, claims),
        staging_(queue.driver()) {}

  absl::StatusOr<std::shared_ptr<void>> Allocate(int64_t bytes) override;
  absl::Status Upload(const void* from, void* block, int64_t bytes) override;
  absl::Status Download(std::span<const Fetch> fetches) override;
  absl::Status Send(void* block, DeviceMemory& target, void* to, int64_t bytes) override;
  void ReleaseIdleBlocks() override { pool_.Empty(); }
  absl::Status Wait() override {
    return queue_.Attempt([&] { return queue_.Wait(); });
  }

 private:
  absl::Status WriteAll(const char* from, void* block, int64_t bytes);
  absl::Status ReadAll(std::span<const Fetch> fetches);
  absl::Status SendPiece(void* block, Memory& target, void* to, int64_t offset, int64_t bytes);
  // These enqueue a copy, and make it the piece's last use.
  absl::StatusOr<Staging::Loan> Read(void* block, int64_t offset, int64_t bytes);
  absl::Status Write(Staging::Piece& piece, void* block, int64_t offset, int64_t bytes,
                     const Gate* gate = nullptr);

  Queue& queue_;
  DeviceCounters& counters_;
  std::enable_shared_from_this<Evaluator>& owner_;
  BlockPool pool_;
  Staging staging_;
};

}  // namespace tensorweir::gpu
