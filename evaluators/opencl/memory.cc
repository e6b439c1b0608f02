#include "evaluators/opencl/memory.h"

#include <algorithm>
#include <cstring>

namespace tensorweir::opencl {
namespace {

constexpr int64_t kPiece = Staging::kMaxPieceBytes;

cl::Buffer BufferOf(void* block) { return cl::Buffer(static_cast<cl_mem>(block), true); }

}  // namespace

absl::StatusOr<std::shared_ptr<void>> Memory::Allocate(int64_t bytes) {
  absl::StatusOr<cl::Buffer> block = pool_.Take(bytes);
  if (!block.ok()) return WithContext(block.status(), name_);
  void* const handle = block->get();
  return std::shared_ptr<void>(
      handle, [this, bytes, block = *std::move(block), owner = owner_.shared_from_this()](
                  void*) mutable { pool_.Give(std::move(block), bytes); });
}

absl::StatusOr<Staging::Loan> Memory::Read(void* block, int64_t offset, int64_t bytes) {
  ASSIGN_OR_RETURN(Staging::Loan piece, staging_.Borrow(bytes));
  RETURN_IF_ERROR(
      Check(queue_.commands().enqueueReadBuffer(BufferOf(block), CL_FALSE, offset, bytes,
                                                piece->data, nullptr, &piece->last_use),
            "read from a device"));
  counters_.bytes_out += bytes;
  return piece;
}

absl::Status Memory::Write(Staging::Piece& piece, void* block, int64_t offset, int64_t bytes,
                           const cl::Event* gate) {
  std::vector<cl::Event> gates;
  if (gate != nullptr) gates.push_back(*gate);
  RETURN_IF_ERROR(
      Check(queue_.commands().enqueueWriteBuffer(BufferOf(block), CL_FALSE, offset, bytes,
                                                 piece.data, &gates, &piece.last_use),
            "write to a device"));
  counters_.bytes_in += bytes;
  return Check(queue_.commands().flush(), "start its commands");
}

absl::Status Memory::Upload(const void* from, void* block, int64_t bytes) {
  for (int64_t done = 0; done < bytes; done += kPiece) {
    const int64_t size = std::min(kPiece, bytes - done);
    ASSIGN_OR_RETURN(const Staging::Loan piece, staging_.Borrow(size));
    std::memcpy(piece->data, static_cast<const char*>(from) + done, size);
    RETURN_IF_ERROR(Write(*piece, block, done, size));
  }
  return absl::OkStatus();
}

// The device fills each piece while the host empties the one before.
absl::Status Memory::Download(void* block, void* to, int64_t bytes) {
  Staging::Loan previous;
  for (int64_t done = 0; done < bytes || previous != nullptr; done += kPiece) {
    Staging::Loan next;
    if (done < bytes) {
      ASSIGN_OR_RETURN(next, Read(block, done, std::min(kPiece, bytes - done)));
    }
    if (previous != nullptr) {
      RETURN_IF_ERROR(WithContext(Check(previous->last_use.wait(), "run its commands"), name_));
      const int64_t start = done - kPiece;
      std::memcpy(static_cast<char*>(to) + start, previous->data, std::min(kPiece, bytes - start));
    }
    previous = std::move(next);
  }
  return absl::OkStatus();
}

// Devices have a context each, since they may be of different vendors. So the bytes pass through
// the host, and the target's queue waits at a gate until they are there.
absl::Status Memory::Send(void* block, DeviceMemory& target, void* to, int64_t bytes) {
  auto& other = static_cast<Memory&>(target);
  for (int64_t done = 0; done < bytes; done += kPiece) {
    const int64_t size = std::min(kPiece, bytes - done);
    ASSIGN_OR_RETURN(const Staging::Loan piece, Read(block, done, size));
    cl_int error = CL_SUCCESS;
    const cl::UserEvent gate(other.context_, &error);
    RETURN_IF_ERROR(Check(error, "create an event"));
    // In this order, nothing waits for a gate that no worker knows of.
    RETURN_IF_ERROR(queue_.Relay(piece->last_use, gate));
    RETURN_IF_ERROR(other.Write(*piece, to, done, size, &gate));
  }
  return absl::OkStatus();
}

}  // namespace tensorweir::opencl
