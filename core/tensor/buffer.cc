#include "core/tensor/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/errors.h"
#include "kernels/ir/layout.h"

namespace tensorweir {
namespace {

constexpr int64_t kMinPooledBytes = int64_t{64} << 10;
constexpr int64_t kMaxIdleBytes = int64_t{256} << 20;
constexpr size_t kMaxIdleBlocks = 256;

// Huge pages take fewer faults to fill, and fewer misses of the TLB to read.
void* AllocateBlock(int64_t capacity) {
  constexpr int64_t kHugePage = int64_t{2} << 20;
  void* data = nullptr;
  if (posix_memalign(&data, capacity < kHugePage ? Buffer::kAlignment : kHugePage, capacity) != 0)
    return nullptr;
  if (capacity >= kHugePage) madvise(data, capacity, MADV_HUGEPAGE);
  return data;
}

// Counts large blocks against the limit, and keeps the latest freed ones, which are likeliest to
// be in the processor's caches still.
class BlockPool {
 public:
  void* Take(int64_t capacity) {
    const std::lock_guard lock(mutex_);
    if (capacity > HostMemoryLimit() - used_bytes_) return nullptr;
    void* data = nullptr;
    const auto found = std::ranges::find(idle_.rbegin(), idle_.rend(), capacity, &Block::capacity);
    if (found == idle_.rend()) {
      data = AllocateBlock(capacity);
    } else {
      data = found->data;
      idle_bytes_ -= capacity;
      idle_.erase(std::next(found).base());
    }
    if (data != nullptr) used_bytes_ += capacity;
    return data;
  }

  void Give(void* data, int64_t capacity) {
    const std::lock_guard lock(mutex_);
    used_bytes_ -= capacity;
    if (capacity > kMaxIdleBytes) return std::free(data);
    idle_.push_back({data, capacity});
    idle_bytes_ += capacity;
    while (idle_bytes_ > kMaxIdleBytes || idle_.size() > kMaxIdleBlocks) FreeOldest();
  }

  void Empty() {
    const std::lock_guard lock(mutex_);
    while (!idle_.empty()) FreeOldest();
  }

 private:
  void FreeOldest() {
    std::free(idle_.front().data);
    idle_bytes_ -= idle_.front().capacity;
    idle_.erase(idle_.begin());
  }

  struct Block {
    void* data;
    int64_t capacity;
  };
  std::mutex mutex_;  // Guards the rest.
  std::vector<Block> idle_;
  int64_t idle_bytes_ = 0;
  int64_t used_bytes_ = 0;
};

BlockPool& Pool() {
  static auto* const pool = new BlockPool;
  return *pool;
}

// Rounds up by at most an eighth, so that blocks of nearly the same size can replace each other.
int64_t CapacityFor(int64_t bytes) {
  const auto eighth = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)) / 8);
  const int64_t step = std::max(Buffer::kAlignment, eighth);
  return std::max<int64_t>(CeilDiv(bytes, step), 1) * step;
}

}  // namespace

int64_t HostMemoryLimit() {
  static const int64_t limit = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
  return limit;
}

void ReleaseIdleBlocks() { Pool().Empty(); }

absl::StatusOr<std::shared_ptr<Buffer>> Buffer::Allocate(int64_t bytes, DeviceMemory* memory) {
  auto buffer = std::make_shared<Buffer>();
  if (memory != nullptr) {
    buffer->charge_ = Charge(Quota::kDevices);
    RETURN_IF_ERROR(buffer->charge_.Add(CapacityFor(bytes)));
    ASSIGN_OR_RETURN(std::shared_ptr<void> block, memory->Allocate(CapacityFor(bytes)));
    buffer->data_ = block.get();
    buffer->owner_ = std::move(block);
    buffer->memory_ = memory;
    return buffer;
  }
  buffer->capacity_ = CapacityFor(bytes);
  RETURN_IF_ERROR(buffer->charge_.Add(buffer->capacity_ + int64_t{sizeof(Buffer)}));
  buffer->data_ = buffer->capacity_ >= kMinPooledBytes
                      ? Pool().Take(buffer->capacity_)
                      : std::aligned_alloc(kAlignment, buffer->capacity_);
  if (buffer->data_ == nullptr) {
    return ResourceExhausted("cannot allocate ", bytes, " bytes; all tensors together may take ",
                             HostMemoryLimit());
  }
  return buffer;
}

absl::StatusOr<std::shared_ptr<Buffer>> Buffer::AllocateStrings(int64_t count) {
  ASSIGN_OR_RETURN(auto buffer, Allocate(count * static_cast<int64_t>(sizeof(std::string))));
  std::uninitialized_default_construct_n(static_cast<std::string*>(buffer->data_), count);
  buffer->strings_ = count;
  return buffer;
}

std::shared_ptr<Buffer> Buffer::Borrow(const void* data, std::shared_ptr<const void> owner,
                                       Charge charge) {
  auto buffer = std::make_shared<Buffer>();
  buffer->charge_ = std::move(charge);
  buffer->data_ = const_cast<void*>(data);
  buffer->owner_ = std::move(owner);
  return buffer;
}

absl::Status Buffer::ChargeForText() {
  if (strings_ == 0 || is_text_charged_.exchange(true)) return absl::OkStatus();
  int64_t bytes = 0;
  for (const std::string& text : std::span(static_cast<const std::string*>(data_), strings_))
    bytes += std::ssize(text);
  const absl::Status status = charge_.Add(bytes);
  is_text_charged_ = status.ok();
  return status;
}

absl::StatusOr<std::shared_ptr<Buffer>> Buffer::CopyIn(DeviceMemory* memory, int64_t bytes) const {
  const std::lock_guard lock(copies_mutex_);
  const auto found = std::ranges::find(copies_, memory, &Buffer::memory_);
  if (found != copies_.end()) return *found;
  const Account::Scope payer(charge_.account());  // The copy lasts as long as the original.
  ASSIGN_OR_RETURN(auto copy, Allocate(bytes, memory));
  RETURN_IF_ERROR(memory_ == nullptr  ? memory->Upload(data_, copy->data_, bytes)
                  : memory == nullptr ? memory_->Download(data_, copy->data_, bytes)
                                      : memory_->Send(data_, *memory, copy->data_, bytes));
  return copies_.emplace_back(std::move(copy));
}

bool Buffer::HasCopyIn(const DeviceMemory* memory) const {
  const std::lock_guard lock(copies_mutex_);
  return std::ranges::count(copies_, memory, &Buffer::memory_) > 0;
}

void Buffer::DropCopyIn(const DeviceMemory* memory) const {
  const std::lock_guard lock(copies_mutex_);
  std::erase_if(copies_, [&](const auto& copy) { return copy->memory_ == memory; });
}

uint64_t Buffer::version() const {
  static std::atomic<uint64_t> last = 0;
  if (uint64_t none = 0; version_ == none) version_.compare_exchange_strong(none, ++last);
  return version_;
}

Buffer::~Buffer() {
  if (owner_ != nullptr || data_ == nullptr) return;
  std::destroy_n(static_cast<std::string*>(data_), strings_);
  if (capacity_ >= kMinPooledBytes) {
    Pool().Give(data_, capacity_);
  } else {
    std::free(data_);
  }
}

}  // namespace tensorweir
