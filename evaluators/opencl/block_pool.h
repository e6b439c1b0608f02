#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>

#include "evaluators/opencl/queue.h"

namespace tensorweir::opencl {

// A device's blocks. Freed ones are kept, since the driver takes long to make one and may wait for
// the device to free one. Those in use and those kept stay under `limit` together.
class BlockPool {
 public:
  struct Limits {
    int64_t total;
    int64_t block;
  };

  BlockPool(cl::Context context, Queue& queue, Limits limits, std::atomic<int64_t>& used)
      : context_(std::move(context)), queue_(queue), limits_(limits), used_(used) {}

  // The block has exactly this size.
  absl::StatusOr<cl::Buffer> Take(int64_t bytes);
  void Give(cl::Buffer block, int64_t bytes);
  // Frees all the kept blocks.
  void Empty();

 private:
  absl::StatusOr<cl::Buffer> Create(int64_t bytes);
  // Frees kept blocks, the largest first, until at most `bytes` of them are left.
  void Trim(int64_t bytes);

  const cl::Context context_;
  Queue& queue_;
  const Limits limits_;
  std::mutex mutex_;  // Guards the rest.
  std::atomic<int64_t>& used_;
  int64_t peak_ = 0;
  std::multimap<int64_t, cl::Buffer> idle_;  // By size.
  int64_t idle_bytes_ = 0;
};

}  // namespace tensorweir::opencl
