// Blocks of host memory that are charged to an account. Tensors and kernels' scratch space are made
// of them.
#pragma once

#include <cstdint>
#include <utility>

#include "absl/status/statusor.h"
#include "base/account.h"

namespace tensorweir {

// A block owns uninitialized, aligned bytes. Large blocks are recycled, since fresh pages cost a
// fault each.
class HostBlock {
 public:
  static constexpr int64_t kAlignment = 64;

  // Charges the thread's account for the block, and for `overhead` more bytes that go with it.
  static absl::StatusOr<HostBlock> Allocate(int64_t bytes, int64_t overhead = 0);
  // Rounds up by at most an eighth, so that blocks of nearly the same size can replace each other.
  static int64_t CapacityFor(int64_t bytes);

  // Makes an object with no memory, which holds `charge` for memory that lies elsewhere.
  explicit HostBlock(Charge charge = {}) : charge_(std::move(charge)) {}
  HostBlock(HostBlock&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)),
        capacity_(std::exchange(other.capacity_, 0)),
        charge_(std::move(other.charge_)) {}
  HostBlock& operator=(HostBlock&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
    charge_ = std::move(other.charge_);
    return *this;
  }
  ~HostBlock() {
    if (data_ != nullptr) Free();
  }

  template <typename T = char>
  T* data() const {
    return static_cast<T*>(data_);
  }
  int64_t capacity() const { return capacity_; }
  Charge& charge() { return charge_; }
  const Charge& charge() const { return charge_; }

 private:
  void Free();

  void* data_ = nullptr;
  int64_t capacity_ = 0;
  Charge charge_;
};

// Gives the system the blocks that are kept for recycling, and the heap's free pages.
void ReleaseIdleBlocks();

}  // namespace tensorweir
