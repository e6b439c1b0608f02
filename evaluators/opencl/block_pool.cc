#include "evaluators/opencl/block_pool.h"

#include <algorithm>

namespace tensorweir::opencl {

absl::StatusOr<cl::Buffer> BlockPool::Take(int64_t bytes) {
  const MutexLock lock(mutex_);
  if (bytes > limits_.total - used_) {
    return ResourceExhausted("cannot allocate ", bytes, " bytes, where ", used_.load(), " of ",
                             limits_.total, " are in use (--opencl_memory_mb)");
  }
  if (bytes > limits_.block) {
    return ResourceExhausted("cannot allocate ", bytes, " bytes; its driver allows ", limits_.block,
                             " at once");
  }
  cl::Buffer block;
  if (auto kept = idle_.extract(bytes)) {
    block = std::move(kept.mapped());
    idle_bytes_ -= bytes;
  } else {
    // Shapes that never repeat must not take the whole device from other programs.
    peak_ = std::max(peak_, used_ + bytes);
    Trim(std::min(limits_.total - used_ - bytes, 2 * peak_));
    absl::StatusOr<cl::Buffer> made = Create(bytes);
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

void BlockPool::Give(cl::Buffer block, int64_t bytes) {
  const MutexLock lock(mutex_);
  used_ -= bytes;
  idle_bytes_ += bytes;
  idle_.emplace(bytes, std::move(block));
}

void BlockPool::Empty() {
  const MutexLock lock(mutex_);
  Trim(0);
}

absl::StatusOr<cl::Buffer> BlockPool::Create(int64_t bytes) {
  const std::string action = absl::StrCat("allocate ", bytes, " bytes");
  cl_int error = CL_SUCCESS;
  cl::Buffer block(context_, CL_MEM_READ_WRITE, bytes, nullptr, &error);
  RETURN_IF_ERROR(Check(error, action));
  // Drivers allocate at the first use, which would be in the middle of a run.
  RETURN_IF_ERROR(Check(
      queue_.commands().enqueueMigrateMemObjects({block}, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED),
      action));
  queue_.Count();
  return block;
}

void BlockPool::Trim(int64_t bytes) {
  for (; idle_bytes_ > bytes; idle_.erase(std::prev(idle_.end())))
    idle_bytes_ -= idle_.rbegin()->first;
}

}  // namespace tensorweir::opencl
