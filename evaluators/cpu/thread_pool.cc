#include "evaluators/cpu/thread_pool.h"

#include <immintrin.h>
#include <sched.h>

#include <atomic>
#include <chrono>

#include "Eigen/ThreadPool"
#include "absl/container/fixed_array.h"
#include "base/mutex.h"
#include "kernels/cpu/support/kernel.h"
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
  // two. This moves the calling thread at once. If that fails, they only share the processor.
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
  Job(int tasks, int threads, ir::ThreadPool::Task task)
      : task_(task), shares_(std::min(tasks, threads)), unfinished_(tasks) {
    const int64_t count = std::ssize(shares_);
    for (int64_t i = 0; i < count; ++i) {
      shares_[i].next.store(static_cast<int>(i * tasks / count), std::memory_order_relaxed);
      shares_[i].end = static_cast<int>((i + 1) * tasks / count);
    }
  }

  int callers_processor() const { return callers_processor_; }

  // These two count the caller, who has seat 0. The pool's mutex guards them.
  int seats_taken() const { return seats_taken_; }
  int TakeSeat() { return seats_taken_++; }
  // Returns how many more helpers it could use.
  int free_seats() const {
    return is_drained_ ? 0 : static_cast<int>(shares_.size()) - seats_taken_;
  }
  // Returns how many helpers it keeps busy or could use. Once it is drained, no more can join.
  int helpers_wanted() const {
    if (unfinished_ == 0) return 0;
    return (is_drained_ ? seats_taken_ : static_cast<int>(shares_.size())) - 1;
  }

  void Help(size_t thread, int seat) {
    int done = 0;
    for (size_t step = 0; step < shares_.size(); ++step) {
      Share& share = shares_[(thread + step) % shares_.size()];
      for (int i = share.next++; i < share.end; i = share.next++, ++done) task_(i, seat);
    }
    is_drained_.store(true, std::memory_order_relaxed);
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

  const ir::ThreadPool::Task task_;  // Dangles once every task has been taken.
  absl::FixedArray<Share, 4> shares_;
  std::atomic<int> unfinished_;
  std::atomic<bool> is_drained_ = false;  // Every task has been taken.
  int seats_taken_ = 1;
  const int callers_processor_ = sched_getcpu();
};

// Serves the jobs of several runs at once. A helper joins the job that has the fewest.
class SharedPool final : public ir::ThreadPool {
 public:
  explicit SharedPool(int threads)
      : helpers_(threads - 1), pool_(std::max(helpers_, 1), /*allow_spinning=*/false) {}

  void Run(int tasks, int threads, Task task) override {
    const auto job = std::make_shared<Job>(tasks, threads, task);
    int wanted = 0;
    {
      const MutexLock lock(mutex_);
      std::erase_if(jobs_, [](const auto& other) { return other->helpers_wanted() == 0; });
      jobs_.push_back(job);
      for (const auto& each : jobs_) wanted += each->helpers_wanted();
      ++generation_;
    }
    // Helpers may be using `task` from here on, so nothing may throw before Wait has returned.
    Wake(std::min(wanted, helpers_));
    job->Help(0, /*seat=*/0);
    job->Wait();
  }

 private:
  // Helpers that are awake will see the job. Should one be just leaving, the caller does more.
  void Wake(int wanted) noexcept {
    bool woke = false;
    for (int awake = awake_; awake < wanted;) {
      if (!awake_.compare_exchange_weak(awake, awake + 1)) continue;
      try {
        pool_.Schedule([this] { HelpWhileThereIsWork(); });
      } catch (const std::bad_alloc&) {
        --awake_;
        break;
      }
      ++awake;
      woke = true;
    }
    // A helper that woke on this processor needs a moment on it to leave.
    if (woke) sched_yield();
  }

  void HelpWhileThereIsWork() {
    const ir::FlushDenormals flush;
    uint64_t seen = 0;
    for (bool has_more = true; has_more || SpinUntil([&] { return generation_ != seen; });) {
      MutexLock lock(mutex_);
      seen = generation_;
      std::shared_ptr<Job> job;
      has_more = false;
      for (const auto& open : jobs_) {
        if (open->free_seats() == 0) continue;
        has_more = job != nullptr;
        if (job == nullptr || open->seats_taken() < job->seats_taken()) job = open;
      }
      if (job == nullptr) continue;
      const int seat = job->TakeSeat();
      lock.unlock();
      processors_.Leave(job->callers_processor());
      job->Help(pool_.CurrentThreadId() + 1, seat);
    }
    --awake_;
  }

  const int helpers_;
  const Processors processors_;
  Mutex mutex_;
  std::vector<std::shared_ptr<Job>> jobs_ ABSL_GUARDED_BY(mutex_);
  std::atomic<uint64_t> generation_ = 0;  // It changes under `mutex_`, with each new job.
  std::atomic<int> awake_ = 0;
  Eigen::ThreadPool pool_;  // It comes last, so that its threads end before the rest goes.
};

}  // namespace

std::unique_ptr<ir::ThreadPool> MakeThreadPool(int threads) {
  return std::make_unique<SharedPool>(threads);
}

}  // namespace tensorweir
