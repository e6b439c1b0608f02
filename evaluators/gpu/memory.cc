#include "evaluators/gpu/memory.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include "base/errors.h"

namespace tensorweir::gpu {
namespace {

constexpr int64_t kPiece = Staging::kMaxPieceBytes;

}  // namespace

absl::StatusOr<std::shared_ptr<void>> Memory::Allocate(int64_t bytes) {
  std::shared_ptr<void> block;
  RETURN_IF_ERROR(queue_.Attempt([&]() -> absl::Status {
    ASSIGN_OR_RETURN(block, pool_.Take(bytes));
    return absl::OkStatus();
  }));
  void* const handle = block.get();
  return std::shared_ptr<void>(
      handle, [this, bytes, block = std::move(block), owner = owner_.shared_from_this()](
                  void*) mutable { pool_.Give(std::move(block), bytes); });
}

absl::StatusOr<Staging::Loan> Memory::Read(void* block, int64_t offset, int64_t bytes) {
  ASSIGN_OR_RETURN(Staging::Loan piece, staging_.Borrow(bytes));
  ASSIGN_OR_RETURN(piece->last_use, queue_.driver().Read(block, offset, bytes, piece->data.get()));
  counters_.bytes_out += bytes;
  return piece;
}

absl::Status Memory::Write(Staging::Piece& piece, void* block, int64_t offset, int64_t bytes,
                           const Gate* gate) {
  ASSIGN_OR_RETURN(piece.last_use,
                   queue_.driver().Write(piece.data.get(), block, offset, bytes, gate));
  queue_.Count();
  counters_.bytes_in += bytes;
  return queue_.driver().Flush();
}

absl::Status Memory::Upload(const void* from, void* block, int64_t bytes) {
  return queue_.Attempt([&] { return WriteAll(static_cast<const char*>(from), block, bytes); });
}

absl::Status Memory::Download(std::span<const Fetch> fetches) {
  return queue_.Attempt([&] { return ReadAll(fetches); });
}

absl::Status Memory::WriteAll(const char* from, void* block, int64_t bytes) {
  for (int64_t done = 0; done < bytes; done += kPiece) {
    const int64_t size = std::min(kPiece, bytes - done);
    ASSIGN_OR_RETURN(const Staging::Loan piece, staging_.Borrow(size));
    std::memcpy(piece->data.get(), from + done, size);
    RETURN_IF_ERROR(Write(*piece, block, done, size));
  }
  return absl::OkStatus();
}

// The device fills the later pieces while the host empties the first.
absl::Status Memory::ReadAll(std::span<const Fetch> fetches) {
  const int64_t commands = queue_.count();
  struct Pending {
    Staging::Loan piece;
    char* to;
    int64_t bytes;
  };
  std::deque<Pending> pending;
  int64_t pinned = 0;
  // The queue is in order, so the wait for one piece covers those before it.
  const auto deliver = [&](size_t count) -> absl::Status {
    RETURN_IF_ERROR(queue_.Await(*pending[count - 1].piece->last_use, commands));
    for (; count > 0; --count, pending.pop_front()) {
      std::memcpy(pending.front().to, pending.front().piece->data.get(), pending.front().bytes);
      pinned -= pending.front().piece->bytes;
    }
    return absl::OkStatus();
  };
  for (const auto& [block, to, bytes] : fetches) {
    for (int64_t done = 0; done < bytes; done += kPiece) {
      const int64_t size = std::min(kPiece, bytes - done);
      ASSIGN_OR_RETURN(Staging::Loan piece, Read(block, done, size));
      pinned += piece->bytes;
      pending.push_back({std::move(piece), static_cast<char*>(to) + done, size});
      if (pinned >= 2 * kPiece) RETURN_IF_ERROR(deliver(pending.size() - 1));
    }
  }
  return pending.empty() ? absl::OkStatus() : deliver(pending.size());
}

absl::Status Memory::Send(void* block, DeviceMemory& target, void* to, int64_t bytes) {
  for (int64_t done = 0; done < bytes; done += kPiece) {
    RETURN_IF_ERROR(
        SendPiece(block, static_cast<Memory&>(target), to, done, std::min(kPiece, bytes - done)));
  }
  return absl::OkStatus();
}

// Devices may be of different vendors, and even drivers. So the bytes pass through the host, and
// the target's queue waits at a gate until they are there.
absl::Status Memory::SendPiece(void* block, Memory& target, void* to, int64_t offset,
                               int64_t bytes) {
  std::shared_ptr<Gate> gate;
  RETURN_IF_ERROR(target.queue_.Attempt([&]() -> absl::Status {
    ASSIGN_OR_RETURN(gate, target.queue_.driver().MakeGate());
    return absl::OkStatus();
  }));
  Staging::Loan piece;
  // In this order, nothing waits for a gate that no worker knows of.
  RETURN_IF_ERROR(queue_.Attempt([&]() -> absl::Status {
    ASSIGN_OR_RETURN(piece, Read(block, offset, bytes));
    queue_.Count();
    return queue_.Relay(piece->last_use, gate);
  }));
  return target.queue_.Attempt([&] { return target.Write(*piece, to, offset, bytes, gate.get()); });
}

}  // namespace tensorweir::gpu
