#include "kernels/ir/kernel_context.h"

#include <new>

#include "absl/status/status_macros.h"
#include "base/errors.h"
#include "base/host_block.h"

namespace tensorweir::ir {
namespace {

struct Stopped {};

}  // namespace

// What the tasks of one loop share. Its flags take no memory, which may have run out.
struct KernelTask::Loop {
  bool ShouldStop() {
    if (!has_failed.load(std::memory_order_relaxed) && stop != nullptr && stop->IsStopped())
      has_failed = true;
    return has_failed.load(std::memory_order_relaxed);
  }

  const StopToken* stop;
  std::atomic<bool> has_failed = false;
  std::atomic<bool> is_out_of_memory = false;
};

void KernelTask::ThrowIfStopped() {
  unpolled_cost_ = 0;
  if (loop_ != nullptr && loop_->ShouldStop()) throw Stopped();
}

void KernelTask::Propagate(const absl::Status& nested) {
  if (nested.ok()) return;
  ThrowIfStopped();
  throw std::bad_alloc();
}

char* KernelContext::ThreadScratch(int64_t bytes) {
  thread_local HostBlock scratch;
  if (scratch.capacity() < bytes) {
    // A thread may work for one account after another, so the server pays.
    const Account::Scope payer(Account::OfServer());
    const Account::Overdraft overdraft;
    absl::StatusOr<HostBlock> larger = HostBlock::Allocate(bytes);
    if (!larger.ok()) throw std::bad_alloc();
    scratch = *std::move(larger);
  }
  return scratch.data();
}

int KernelContext::CountPieces(int64_t size, double cost) const {
  if (cost < kMinSharedCost || threads == 1) return 1;
  // With more pieces than threads, a thread that starts late delays nobody.
  const double per_thread = std::min(4.0, 2 * cost / kMinSharedCost / threads);
  const int pieces = per_thread < 1 ? static_cast<int>(per_thread * threads)
                                    : static_cast<int>(per_thread) * threads;
  return static_cast<int>(std::clamp<int64_t>(size, 1, std::max(pieces, 1)));
}

absl::Status KernelContext::RunPieces(int64_t size, int pieces, int64_t scratch_bytes,
                                      absl::FunctionRef<void(KernelTask&)> body) const {
  const int seats = std::min(threads, pieces);
  const int64_t seat_bytes = (scratch_bytes + HostBlock::kAlignment - 1) & -HostBlock::kAlignment;
  HostBlock charged;
  if (scratch_bytes > kMaxThreadScratch) {
    ASSIGN_OR_RETURN(charged, HostBlock::Allocate(seats * seat_bytes));
  }
  KernelTask::Loop loop{stop};
  const auto run = [&](int piece, int seat) noexcept {
    if (loop.has_failed.load(std::memory_order_relaxed)) return;
    try {
      char* scratch = charged.data() != nullptr ? charged.data() + seat * seat_bytes
                      : scratch_bytes > 0       ? ThreadScratch(scratch_bytes)
                                                : nullptr;
      KernelTask task(size * piece / pieces, size * (piece + 1) / pieces, scratch, &loop);
      body(task);
    } catch (const Stopped&) {
      return;
    } catch (const std::bad_alloc&) {
      loop.is_out_of_memory = loop.has_failed = true;
    }
  };
  if (seats > 1) {
    pool->Run(pieces, seats, run);
  } else {
    for (int piece = 0; piece < pieces; ++piece) run(piece, 0);
  }
  if (loop.is_out_of_memory) return OutOfMemory("the system has no room for the kernel's work");
  return loop.has_failed ? stop->Check() : absl::OkStatus();
}

}  // namespace tensorweir::ir
