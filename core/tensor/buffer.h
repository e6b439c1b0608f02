#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"

namespace tensorweir {

// The most bytes that buffers may take together: the machine's memory.
int64_t HostMemoryLimit();

// A block of host memory. Large blocks are recycled, since fresh pages cost a fault each.
class Buffer {
 public:
  static constexpr int64_t kAlignment = 64;

  // Uninitialised bytes, or RESOURCE_EXHAUSTED.
  static absl::StatusOr<std::shared_ptr<Buffer>> Allocate(int64_t bytes);
  // `count` empty std::strings.
  static absl::StatusOr<std::shared_ptr<Buffer>> AllocateStrings(int64_t count);
  // Memory that `owner` keeps alive. It is never written, and may be less aligned.
  static std::shared_ptr<Buffer> Borrow(const void* data, std::shared_ptr<const void> owner);

  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  void* data() const { return data_; }
  bool borrowed() const { return owner_ != nullptr; }

  // A number that stands for these contents, and that no other buffer ever has.
  uint64_t version() const;
  // To be called by whoever writes to a buffer that others have seen.
  void MarkChanged() { version_.store(0, std::memory_order_relaxed); }

 private:
  void* data_ = nullptr;
  int64_t capacity_ = 0;
  int64_t strings_ = 0;
  std::shared_ptr<const void> owner_;
  mutable std::atomic<uint64_t> version_ = 0;  // Zero until it is asked for.
};

}  // namespace tensorweir
