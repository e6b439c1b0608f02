#include "evaluators/cpu/thread_pool.h"

#include <immintrin.h>
#include <sched.h>

#include <atomic>
#include <chrono>
#include <mutex>

#include "Eigen/ThreadPool"
#include "absl/container/fixed_array.h"
#include "kernels/cpu/support/scratch.h"
#include "kernels/ir/denormals.h"

namespace tensorweir {
namespace {

// Kernels follow each other within microseconds, and waking a sleeping thread takes tens of them.
// So a thread that runs out of work watches this long for more before it sleeps.
constexpr std::chrono::microseconds kLinger(100);

template <typename Condition>
bool SpinUntil(const Condition& condition) {
  const auto end = std::chrono::steady_clock::now() + kLinger;
  while (!condition()) {
    if (std::chrono::steady_clock::now() >= end) return false;
    for (int i = 0; i < 4; ++i) _mm_pause();
  }
  return true;
}

// The processors that the daemon may use.
class Processors {
 public:
  Processors() { sched_getaffinity(0, sizeof(allowed_), &allowed_); }

  // Linux often wakes a thread on its waker's processor, and takes many milliseconds to part the
  // two. This moves the calling thread at once. If that fails, they only take turns.
  void Leave(int processor) const {
    if (sched_getcpu() != processor) return;
    cpu_set_t others = allowed_;
    CPU_CLR(processor, &others);
    sched_setaffinity(0, sizeof(others), &others);
  }

 private:
  cpu_set_t allowed_{};
};

// Each thread has a share of the tasks, and takes from the others' when it runs out. So from one
// kernel to the next a thread tends to get the same part of a tensor, which its cache still holds,
// and the caller never waits for a thread to wake.
class Job {
 public:
  Job(int tasks, int threads, absl::FunctionRef<void(int)> task)
      : task_(task), shares_(std::min(tasks, threads)), unfinished_(tasks) {
    const int64_t count = std::ssize(shares_);
    for (int64_t i = 0; i < count; ++i) {
      shares_[i].next.store(static_cast<int>(i * tasks / count), std::memory_order_relaxed);
      shares_[i].end = static_cast<int>((i + 1) * tasks / count);
    }
  }

  int callers_processor() const { return callers_processor_; }

  void Help(size_t thread) {
    int done = 0;
    for (size_t turn = 0; turn < shares_.size(); ++turn) {
      Share& share = shares_[(thread + turn) % shares_.size()];
      for (int i = share.next++; i < share.end; i = share.next++, ++done) task_(i);
    }
    if (done > 0 && unfinished_.fetch_sub(done) == done) unfinished_.notify_one();
  }

  void Wait() {
    if (SpinUntil([&] { return unfinished_ == 0; })) return;
    for (int left = unfinished_; left != 0; left = unfinished_) unfinished_.wait(left);
  }

 private:
  struct alignas(cpu::kCacheLine) Share {
    std::atomic<int> next;
    int end;
  };

  const absl::FunctionRef<void(int)> task_;  // Dangles once every task has been taken.
  absl::FixedArray<Share, 4> shares_;
  std::atomic<int> unfinished_;
  const int callers_processor_ = sched_getcpu();
};

class ThreadPool final : public cpu::Workers {
 public:
  explicit ThreadPool(int threads)
      : threads_(threads), pool_(std::max(threads - 1, 1), /*allow_spinning=*/false) {}

  int count() const override { return threads_; }

  void Run(int tasks, absl::FunctionRef<void(int)> task) override {
    const auto job = std::make_shared<Job>(tasks, threads_, task);
    {
      const std::lock_guard lock(mutex_);
      latest_ = job;
      ++generation_;
    }
    // Helpers that are awake will see the job. Should one be just leaving, the caller does more.
    bool woke = false;
    for (int awake = awake_; awake < std::min(tasks, threads_) - 1;) {
      if (awake_.compare_exchange_weak(awake, awake + 1)) {
        pool_.Schedule([this] { HelpWhileThereIsWork(); });
        ++awake;
        woke = true;
      }
    }
    // A helper that woke on this processor needs a moment on it to leave.
    if (woke) sched_yield();
    job->Help(0);
    job->Wait();
  }

 private:
  void HelpWhileThereIsWork() {
    const ir::FlushDenormals flush;
    uint64_t seen = 0;
    while (SpinUntil([&] { return generation_ != seen; })) {
      std::unique_lock lock(mutex_);
      const std::shared_ptr<Job> job = latest_;
      seen = generation_;
      lock.unlock();
      processors_.Leave(job->callers_processor());
      job->Help(pool_.CurrentThreadId() + 1);
    }
    --awake_;
  }

  const int threads_;
  const Processors processors_;
  std::mutex mutex_;
  std::shared_ptr<Job> latest_;  // Guarded by mutex_, as are changes to generation_.
  std::atomic<uint64_t> generation_ = 0;
  std::atomic<int> awake_ = 0;
  Eigen::ThreadPool pool_;  // Last, so that its threads end before the rest goes.
};

}  // namespace

std::unique_ptr<cpu::Workers> MakeThreadPool(int threads) {
  return std::make_unique<ThreadPool>(threads);
}

}  // namespace tensorweir
