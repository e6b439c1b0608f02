#include "evaluators/cpu/thread_pool.h"

#include <immintrin.h>

#include <atomic>
#include <chrono>
#include <mutex>

#include "Eigen/ThreadPool"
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

// Tasks go to whoever asks first. The caller asks too, so it never waits for a thread to wake.
class Job {
 public:
  Job(int tasks, absl::FunctionRef<void(int)> task)
      : tasks_(tasks), task_(task), unfinished_(tasks) {}

  void Help() {
    for (int i = next_++; i < tasks_; i = next_++) {
      task_(i);
      if (--unfinished_ == 0) unfinished_.notify_one();
    }
  }

  void Wait() {
    if (SpinUntil([&] { return unfinished_ == 0; })) return;
    for (int left = unfinished_; left != 0; left = unfinished_) unfinished_.wait(left);
  }

 private:
  const int tasks_;
  const absl::FunctionRef<void(int)> task_;  // Dangles once every task has been taken.
  std::atomic<int> next_ = 0;
  std::atomic<int> unfinished_;
};

class ThreadPool final : public cpu::Workers {
 public:
  explicit ThreadPool(int threads)
      : threads_(threads), pool_(std::max(threads - 1, 1), /*allow_spinning=*/false) {}

  int count() const override { return threads_; }

  void Run(int tasks, absl::FunctionRef<void(int)> task) override {
    const auto job = std::make_shared<Job>(tasks, task);
    {
      const std::lock_guard lock(mutex_);
      latest_ = job;
      ++generation_;
    }
    // Helpers that are awake will see the job. Should one be just leaving, the caller does more.
    for (int awake = awake_; awake < std::min(tasks, threads_) - 1;) {
      if (awake_.compare_exchange_weak(awake, awake + 1)) {
        pool_.Schedule([this] { HelpWhileThereIsWork(); });
        ++awake;
      }
    }
    job->Help();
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
      job->Help();
    }
    --awake_;
  }

  const int threads_;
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
