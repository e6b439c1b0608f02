// Staging buffers: pinned host memory, which a device can copy from and to while the host goes on.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>

#include "base/mutex.h"
#include "evaluators/gpu/driver.h"

namespace tensorweir::gpu {

// Pools the pinned memory of one device. Any thread may call it.
class Staging {
 public:
  static constexpr int64_t kMaxPieceBytes = int64_t{4} << 20;

  struct Piece {
    std::shared_ptr<void> data;
    int64_t bytes = 0;
    std::shared_ptr<Event> last_use = nullptr;  // Whoever enqueues a command on `data` sets this.
  };
  // The piece goes back when this is dropped, and is used again after its `last_use`.
  using Loan = std::shared_ptr<Piece>;

  explicit Staging(Driver& driver) : driver_(driver) {}
  ~Staging();

  // Returns a piece of at least `bytes`, which may be at most kMaxPieceBytes. It waits only if the
  // host is far ahead of the device.
  absl::StatusOr<Loan> Borrow(int64_t bytes);

 private:
  absl::StatusOr<Piece> Find(int64_t bytes);

  Driver& driver_;
  Mutex mutex_;
  // The key is the size, and each list starts with the oldest piece.
  std::map<int64_t, std::list<Piece>> returned_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir::gpu
