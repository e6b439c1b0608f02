#include "evaluators/opencl/staging.h"

#include <algorithm>

namespace tensorweir::opencl {
namespace {

constexpr int64_t kMinPieceBytes = int64_t{16} << 10;
// These limit the returned pieces of each size.
constexpr int64_t kMaxBytes = int64_t{32} << 20;
constexpr int64_t kMaxPieces = 128;

bool IsBusy(const cl::Event& event) {
  return event() != nullptr && event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE;
}

}  // namespace

Staging::~Staging() {
  for (const auto& [bytes, pieces] : returned_) {
    for (const Piece& piece : pieces) {
      if (IsBusy(piece.last_use)) piece.last_use.wait();  // It may be on another device's queue.
      queue_.commands().enqueueUnmapMemObject(piece.buffer, piece.data);
    }
  }
  queue_.commands().finish();
}

absl::StatusOr<Staging::Loan> Staging::Borrow(int64_t bytes) {
  int64_t size = kMinPieceBytes;
  while (size < bytes) size *= 4;
  ASSIGN_OR_RETURN(Piece piece, Find(size));
  // A command that failed is over too, and its run has been told.
  if (IsBusy(piece.last_use)) piece.last_use.wait();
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
    if (!pieces.empty() && (!IsBusy(pieces.front().last_use) ||
                            std::ssize(pieces) >= std::min(kMaxPieces, kMaxBytes / bytes))) {
      Piece oldest = std::move(pieces.front());
      pieces.pop_front();
      return oldest;
    }
  }
  cl_int error = CL_SUCCESS;
  Piece piece{{context_, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, static_cast<size_t>(bytes),
               nullptr, &error}};
  RETURN_IF_ERROR(Check(error, "pin host memory"));
  piece.bytes = bytes;
  piece.data = queue_.commands().enqueueMapBuffer(piece.buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                                  0, bytes, nullptr, nullptr, &error);
  RETURN_IF_ERROR(Check(error, "map pinned memory"));
  return piece;
}

}  // namespace tensorweir::opencl
