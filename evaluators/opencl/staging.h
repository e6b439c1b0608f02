#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "evaluators/opencl/queue.h"

namespace tensorweir::opencl {

// Pinned host memory, which a device can copy from and to while the host goes on.
class Staging {
 public:
  static constexpr int64_t kMaxPieceBytes = int64_t{4} << 20;

  struct Piece {
    cl::Buffer buffer;
    void* data = nullptr;
    int64_t bytes = 0;
    cl::Event last_use;  // Whoever enqueues a command on `data` sets this.
  };
  // The piece goes back when this is dropped, and is used again after its `last_use`.
  using Loan = std::shared_ptr<Piece>;

  Staging(cl::Context context, Queue& queue) : context_(std::move(context)), queue_(queue) {}
  ~Staging();

  // At least `bytes`, which may be at most kMaxPieceBytes. It waits only if the host is far ahead.
  absl::StatusOr<Loan> Borrow(int64_t bytes);

 private:
  absl::StatusOr<Piece> Find(int64_t bytes);

  const cl::Context context_;
  Queue& queue_;
  std::mutex mutex_;
  std::map<int64_t, std::list<Piece>> returned_;  // By size, the oldest first.
};

}  // namespace tensorweir::opencl
