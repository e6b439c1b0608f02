#include "evaluators/gpu/staging.h"

#include <algorithm>

#include "base/errors.h"

namespace tensorweir::gpu {
namespace {

constexpr int64_t kMinPieceBytes = int64_t{16} << 10;
// These limit the returned pieces of each size.
constexpr int64_t kMaxBytes = int64_t{32} << 20;
constexpr int64_t kMaxPieces = 128;

bool IsBusy(const Staging::Piece& piece) {
  return piece.last_use != nullptr && !piece.last_use->IsOver();
}

// A command that failed is over too, and its run has been told.
void AwaitLastUse(const Staging::Piece& piece) {
  if (IsBusy(piece)) piece.last_use->Wait().IgnoreError();
}

}  // namespace

// A piece's last use may be on another device's queue.
Staging::~Staging() {
  for (const auto& [bytes, pieces] : returned_) std::ranges::for_each(pieces, AwaitLastUse);
}

absl::StatusOr<Staging::Loan> Staging::Borrow(int64_t bytes) {
  int64_t size = kMinPieceBytes;
  while (size < bytes) size *= 4;
  ASSIGN_OR_RETURN(Piece piece, Find(size));
  AwaitLastUse(piece);
  return Loan(new Piece(std::move(piece)), [this](Piece* done) {
    const std::unique_ptr<Piece> owner(done);
    const MutexLock lock(mutex_);
    returned_[done->bytes].push_back(std::move(*done));
  });
}

absl::StatusOr<Staging::Piece> Staging::Find(int64_t bytes) {
  {
    const MutexLock lock(mutex_);
    std::list<Piece>& pieces = returned_[bytes];
    if (!pieces.empty() && (!IsBusy(pieces.front()) ||
                            std::ssize(pieces) >= std::min(kMaxPieces, kMaxBytes / bytes))) {
      Piece oldest = std::move(pieces.front());
      pieces.pop_front();
      return oldest;
    }
  }
  ASSIGN_OR_RETURN(std::shared_ptr<void> data, driver_.Pin(bytes));
  return Piece{std::move(data), bytes};
}

}  // namespace tensorweir::gpu
