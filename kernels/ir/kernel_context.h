// What a kernel is given for one run: threads, scratch memory, and the means to be stopped.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/stop_token.h"

namespace tensorweir::ir {

// The threads over which kernels split their work. Several runs may use a pool at once.
class ThreadPool {
 public:
  using Task = absl::FunctionRef<void(int task, int seat)>;

  virtual ~ThreadPool() = default;

  // Calls `task`, which must not throw, for each number below `tasks`, and returns when all calls
  // have. At most `threads` threads take part, this one included. Each has its own seat, which is a
  // number below `threads`.
  virtual void Run(int tasks, int threads, Task task) = 0;
};

// A task is one thread's piece of a parallel loop: the items from `first` up to `last`.
class KernelTask {
 public:
  // The clock is read after this much work, in the units of EstimateCost.
  static constexpr double kCostBetweenPolls = 1e6;

  // Counts work that has been done. If the run should stop, or another task has failed, it leaves
  // the loop's body by an exception, which the loop catches.
  void Poll(double cost) {
    unpolled_cost_ += cost;
    if (unpolled_cost_ >= kCostBetweenPolls) ThrowIfStopped();
  }

  // Takes the outcome of a loop or kernel that the body has run with the same stop token. If that
  // failed, this leaves the body as Poll does, and the outer loop fails for the same reason.
  void Propagate(const absl::Status& nested);

  const int64_t first;
  const int64_t last;
  char* const scratch;  // It is aligned to a cache line, and no other running task has it.

 private:
  friend struct KernelContext;
  struct Loop;

  KernelTask(int64_t begin, int64_t end, char* memory, Loop* loop)
      : first(begin), last(end), scratch(memory), loop_(loop) {}

  void ThrowIfStopped();

  Loop* const loop_;
  double unpolled_cost_ = 0;
};

// A default context runs everything on the calling thread, and never stops.
//
// A loop fails if the run is stopped, if its scratch memory is refused, or if its body runs out of
// memory. The kernel's outputs are then incomplete. No task is running once a loop has returned.
// A small loop is a plain call, which lets std::bad_alloc through to the executor.
struct KernelContext {
  // Below this cost (see EstimateCost), handing work to another thread loses time.
  static constexpr double kMinSharedCost = 100e3;
  // Each thread keeps up to this much scratch memory between kernels. More is charged to the
  // caller's account for the time of the loop.
  static constexpr int64_t kMaxThreadScratch = 1 << 20;
  // A body that runs other kernels must ask for this much at least, since they use the thread's.
  static constexpr int64_t kMinNestingScratch = kMaxThreadScratch + 1;

  // Covers [0, size) with calls of body(task), on as many threads as `cost` is worth. The body must
  // poll its task as it goes.
  absl::Status RunTasks(int64_t size, double cost, int64_t scratch_bytes, const auto& body) const {
    if (cost >= kMinSharedCost || scratch_bytes > kMaxThreadScratch)
      return RunPieces(size, CountPieces(size, cost), scratch_bytes, body);
    KernelTask task(0, size, scratch_bytes == 0 ? nullptr : ThreadScratch(scratch_bytes), nullptr);
    body(task);
    return absl::OkStatus();
  }

  // Covers [0, size) with calls of body(first, last), each so short that it need not poll.
  absl::Status ParallelFor(int64_t size, double cost, const auto& body) const {
    return RunTasks(size, cost, 0, [&](KernelTask& task) {
      if (cost <= KernelTask::kCostBetweenPolls) return body(task.first, task.last);
      const double each = cost / static_cast<double>(size);
      const auto step = static_cast<int64_t>(KernelTask::kCostBetweenPolls / each) + 1;
      for (int64_t first = task.first; first < task.last; first += step) {
        body(first, std::min(first + step, task.last));
        task.Poll(each * static_cast<double>(step));
      }
    });
  }

  // Cuts [0, size) into exactly `pieces` tasks, for a caller that has split its work already.
  absl::Status RunPieces(int64_t size, int pieces, int64_t scratch_bytes,
                         absl::FunctionRef<void(KernelTask&)> body) const;

  ThreadPool* pool = nullptr;
  int threads = 1;                  // The run may use this many, counting its own.
  const StopToken* stop = nullptr;  // It is null while the run must not be stopped.

 private:
  int CountPieces(int64_t size, double cost) const;
  static char* ThreadScratch(int64_t bytes);
};

}  // namespace tensorweir::ir
