#include "evaluators/gpu/block_pool.h"

#include <algorithm>

#include "base/errors.h"

namespace tensorweir::gpu {

absl::StatusOr<std::shared_ptr<void>> BlockPool::Take(int64_t bytes) {
  const MutexLock lock(mutex_);
  if (bytes > limits_.total - used_) {
    return ResourceExhausted("cannot allocate ", bytes, " bytes, where ", used_.load(), " of ",
                             limits_.total, " are in use (--opencl_memory_mb)");
  }
  if (bytes > limits_.block) {
    return ResourceExhausted("cannot allocate ", bytes, " bytes; its driver allows ", limits_.block,
                             " at once");
  }
  std::shared_ptr<void> block;
  if (auto kept = idle_.extract(bytes)) {
    block = std::move(kept.mapped());
    idle_bytes_ -= bytes;
  } else {
    // Shapes that never repeat must not take the whole device from other programs.
    peak_ = std::max(peak_, used_ + bytes);
    Trim(std::min(limits_.total - used_ - bytes, 2 * peak_));
    absl::StatusOr<std::shared_ptr<void>> made = Create(bytes);
    if (!made.ok() && !idle_.empty()) {  // Another program has some of the device's memory.
      Trim(0);
      RETURN_IF_ERROR(queue_.Wait());
      made = Create(bytes);
    }
    if (absl::IsResourceExhausted(made.status())) claims_.NoteCeiling(used_);
    ASSIGN_OR_RETURN(block, std::move(made));
  }
  used_ += bytes;
  return block;
}

void BlockPool::Give(std::shared_ptr<void> block, int64_t bytes) {
  const MutexLock lock(mutex_);
  used_ -= bytes;
  idle_bytes_ += bytes;
  idle_.emplace(bytes, std::move(block));
}

void BlockPool::Empty() {
  const MutexLock lock(mutex_);
  Trim(0);
}

absl::StatusOr<std::shared_ptr<void>> BlockPool::Create(int64_t bytes) {
  ASSIGN_OR_RETURN(std::shared_ptr<void> block, queue_.driver().Allocate(bytes));
  queue_.Count();
  return block;
}

void BlockPool::Trim(int64_t bytes) {
  for (; idle_bytes_ > bytes; idle_.erase(std::prev(idle_.end())))
    idle_bytes_ -= idle_.rbegin()->first;
}

}  // namespace tensorweir::gpu
