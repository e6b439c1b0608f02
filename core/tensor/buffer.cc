#include "core/tensor/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "base/errors.h"

namespace tensorweir {

absl::StatusOr<std::shared_ptr<Buffer>> Buffer::Allocate(int64_t bytes, DeviceMemory* memory) {
  if (memory == nullptr) {
    ASSIGN_OR_RETURN(HostBlock block, HostBlock::Allocate(bytes, sizeof(Buffer)));
    return std::make_shared<Buffer>(std::move(block));
  }
  Charge charge(Quota::kDevices);
  RETURN_IF_ERROR(charge.Add(HostBlock::CapacityFor(bytes)));
  ASSIGN_OR_RETURN(std::shared_ptr<void> block, memory->Allocate(charge.bytes()));
  auto buffer = std::make_shared<Buffer>(HostBlock(std::move(charge)));
  buffer->data_ = block.get();
  buffer->owner_ = std::move(block);
  buffer->memory_ = memory;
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
  auto buffer = std::make_shared<Buffer>(HostBlock(std::move(charge)));
  buffer->data_ = const_cast<void*>(data);
  buffer->owner_ = std::move(owner);
  return buffer;
}

std::shared_ptr<Buffer> Buffer::BorrowMapping(std::shared_ptr<const void> mapping, int64_t bytes,
                                              Charge charge) {
  const void* data = mapping.get();
  std::shared_ptr<Buffer> buffer = Borrow(data, std::move(mapping), std::move(charge));
  buffer->mapped_bytes_ = bytes;
  return buffer;
}

void Buffer::Evict() const {
  if (mapped_bytes_ > 0) madvise(data_, mapped_bytes_, MADV_DONTNEED);
}

absl::Status Buffer::ChargeForText() {
  if (strings_ == 0 || is_text_charged_.exchange(true)) return absl::OkStatus();
  int64_t bytes = 0;
  for (const std::string& text : std::span(static_cast<const std::string*>(data_), strings_))
    bytes += std::ssize(text);
  const absl::Status status = block_.charge().Add(bytes);
  is_text_charged_ = status.ok();
  return status;
}

absl::StatusOr<std::shared_ptr<Buffer>> Buffer::CopyIn(DeviceMemory* memory, int64_t bytes) const {
  const MutexLock lock(copies_mutex_);
  const auto found = std::ranges::find(copies_, memory, &Buffer::memory_);
  if (found != copies_.end()) return *found;
  const Account::Scope payer(block_.charge().account());  // The copy lasts as long as the original.
  ASSIGN_OR_RETURN(auto copy, Allocate(bytes, memory));
  const DeviceMemory::Fetch fetch{data_, copy->data_, bytes};
  RETURN_IF_ERROR(memory_ == nullptr  ? memory->Upload(data_, copy->data_, bytes)
                  : memory == nullptr ? memory_->Download({&fetch, 1})
                                      : memory_->Send(data_, *memory, copy->data_, bytes));
  return copies_.emplace_back(std::move(copy));
}

absl::Status Buffer::CopyToHost(std::span<const Sized> buffers) {
  if (buffers.empty()) return absl::OkStatus();
  std::vector<std::shared_ptr<Buffer>> copies;
  std::vector<DeviceMemory::Fetch> fetches;
  for (const auto& [buffer, bytes] : buffers) {
    const Account::Scope payer(buffer->block_.charge().account());
    ASSIGN_OR_RETURN(copies.emplace_back(), Allocate(bytes));
    fetches.push_back({buffer->data_, copies.back()->data_, bytes});
  }
  RETURN_IF_ERROR(buffers[0].buffer->memory_->Download(fetches));
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Buffer& original = *buffers[i].buffer;
    const MutexLock lock(original.copies_mutex_);
    // Another run may have made a copy meanwhile.
    if (std::ranges::count(original.copies_, nullptr, &Buffer::memory_) == 0)
      original.copies_.push_back(std::move(copies[i]));
  }
  return absl::OkStatus();
}

bool Buffer::HasCopyIn(const DeviceMemory* memory) const {
  const MutexLock lock(copies_mutex_);
  return std::ranges::count(copies_, memory, &Buffer::memory_) > 0;
}

void Buffer::DropCopyIn(const DeviceMemory* memory) const {
  const MutexLock lock(copies_mutex_);
  std::erase_if(copies_, [&](const auto& copy) { return copy->memory_ == memory; });
}

void Buffer::ReplaceCopyWith(const std::shared_ptr<Buffer>& packed) const {
  DropCopyIn(packed->memory_);
  const MutexLock lock(copies_mutex_);
  replacement_ = packed;
}

bool Buffer::HasAnyFormIn(const DeviceMemory* memory) const {
  if (HasCopyIn(memory)) return true;
  MutexLock lock(copies_mutex_);
  const std::shared_ptr<Buffer> packed = replacement_.lock();
  lock.unlock();
  return packed != nullptr && packed->memory_ == memory;
}

uint64_t Buffer::version() const {
  static std::atomic<uint64_t> last = 0;
  if (uint64_t none = 0; version_ == none) version_.compare_exchange_strong(none, ++last);
  return version_;
}

Buffer::~Buffer() { std::destroy_n(static_cast<std::string*>(data_), strings_); }

}  // namespace tensorweir
