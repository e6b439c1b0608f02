// Deadlines and cancellation, which tell long work that its caller no longer wants it.
#pragma once

#include <atomic>
#include <chrono>
#include <ctime>

#include "absl/status/status.h"
#include "base/limits.h"

namespace tensorweir {

// A default token never asks for a stop.
struct StopToken {
  using Clock = std::chrono::steady_clock;

  Clock::time_point deadline = Clock::time_point::max();
  const std::atomic<bool>* cancelled = nullptr;
  bool is_limit = false;  // It is true if the deadline is the server's, and not the caller's.

  // Returns this token for a run that begins now, with its deadline cut to --max_run_seconds.
  StopToken ForRun() const {
    // The limit is in whole seconds, so the kernel's last tick is exact enough. Reading the clock
    // itself would take 4% of a small run.
    timespec tick;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &tick);
    const Clock::time_point limit(std::chrono::seconds(tick.tv_sec) + limits.run_time +
                                  std::chrono::nanoseconds(tick.tv_nsec));
    return limit < deadline ? StopToken{limit, cancelled, true} : *this;
  }

  // Returns whether Check fails, which it then always will. This needs no memory.
  bool IsStopped() const {
    return (deadline != Clock::time_point::max() && Clock::now() >= deadline) ||
           (cancelled != nullptr && cancelled->load(std::memory_order_relaxed));
  }

  absl::Status Check() const {
    if (deadline != Clock::time_point::max() && Clock::now() >= deadline) {
      return absl::DeadlineExceededError(is_limit ? "the run took longer than --max_run_seconds"
                                                  : "the run passed its deadline");
    }
    if (cancelled != nullptr && cancelled->load(std::memory_order_relaxed)) {
      return absl::CancelledError("the run was cancelled");
    }
    return absl::OkStatus();
  }
};

}  // namespace tensorweir
