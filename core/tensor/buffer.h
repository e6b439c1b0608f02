// The memory behind a tensor, with its cached copies on other devices.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "base/host_block.h"
#include "base/machine.h"
#include "base/mutex.h"
#include "core/tensor/device_memory.h"

namespace tensorweir {

// A buffer is a block of the host's memory or of a device's. The account of the thread that makes
// it pays for it.
class Buffer {
 public:
  static constexpr int64_t kAlignment = HostBlock::kAlignment;

  // Returns uninitialised bytes, or RESOURCE_EXHAUSTED. A null `memory` means the host's, here and
  // below.
  static absl::StatusOr<std::shared_ptr<Buffer>> Allocate(int64_t bytes,
                                                          DeviceMemory* memory = nullptr);
  // Returns a buffer of `count` empty std::strings.
  static absl::StatusOr<std::shared_ptr<Buffer>> AllocateStrings(int64_t count);
  // Wraps memory that `owner` keeps alive. It is never written, and may be less aligned. `charge`
  // pays for it, unless `owner` does.
  static std::shared_ptr<Buffer> Borrow(const void* data, std::shared_ptr<const void> owner,
                                        Charge charge = {});
  // Does the same for a read-only mapping of `bytes` of a file.
  static std::shared_ptr<Buffer> BorrowMapping(std::shared_ptr<const void> mapping, int64_t bytes,
                                               Charge charge);

  explicit Buffer(HostBlock block) : data_(block.data()), block_(std::move(block)) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  // On a device, this is the block's handle.
  void* data() const { return data_; }
  DeviceMemory* memory() const { return memory_; }
  bool borrowed() const { return owner_ != nullptr && memory_ == nullptr; }

  // If the buffer is a mapping, this gives up its resident pages, which a read brings back.
  void Evict() const;

  // Charges for the characters of its strings, once they have been written. Later calls do nothing.
  absl::Status ChargeForText();

  // Returns a copy of all `bytes` in another memory. It is kept until the contents change, so
  // constants and unchanged variables move once.
  absl::StatusOr<std::shared_ptr<Buffer>> CopyIn(DeviceMemory* memory, int64_t bytes) const;
  // Gives buffers of one device their copies on the host, with one wait for all of them.
  struct Sized {
    const Buffer* buffer;
    int64_t bytes;
  };
  static absl::Status CopyToHost(std::span<const Sized> buffers);
  bool HasCopyIn(const DeviceMemory* memory) const;
  void DropCopyIn(const DeviceMemory* memory) const;
  // Drops the copy on the device that has `packed`, which plans read in its place from now on.
  void ReplaceCopyWith(const std::shared_ptr<Buffer>& packed) const;
  // Returns whether `memory` has a copy, or still has what replaced one.
  bool HasAnyFormIn(const DeviceMemory* memory) const;

  // Returns a number that stands for these contents, and that no other buffer ever has.
  uint64_t version() const;
  // Whoever writes to a buffer that others have seen calls this first. It needs no lock, since the
  // others must no longer be using the buffer.
  void MarkChanged() ABSL_NO_THREAD_SAFETY_ANALYSIS {
    version_.store(0, std::memory_order_relaxed);
    copies_.clear();
    replacement_.reset();
  }

 private:
  void* data_ = nullptr;
  int64_t strings_ = 0;
  int64_t mapped_bytes_ = 0;
  std::atomic<bool> is_text_charged_ = false;
  HostBlock block_;  // It holds the charge even if the memory is a device's or is borrowed.
  std::shared_ptr<const void> owner_;
  DeviceMemory* memory_ = nullptr;
  mutable Mutex copies_mutex_;
  mutable std::vector<std::shared_ptr<Buffer>> copies_ ABSL_GUARDED_BY(copies_mutex_);
  mutable std::weak_ptr<Buffer> replacement_ ABSL_GUARDED_BY(copies_mutex_);
  mutable std::atomic<uint64_t> version_ = 0;  // It is zero until it is asked for.
};

}  // namespace tensorweir
