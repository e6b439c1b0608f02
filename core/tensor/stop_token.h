#pragma once

#include <atomic>
#include <chrono>

#include "absl/status/status.h"

namespace tensorweir {

// Tells long work when its caller no longer wants it. The default never does.
struct StopToken {
  using Clock = std::chrono::steady_clock;

  Clock::time_point deadline = Clock::time_point::max();
  const std::atomic<bool>* cancelled = nullptr;

  absl::Status Check() const {
    if (deadline != Clock::time_point::max() && Clock::now() >= deadline) {
      return absl::DeadlineExceededError("the run passed its deadline");
    }
    if (cancelled != nullptr && cancelled->load(std::memory_order_relaxed)) {
      return absl::CancelledError("the run was cancelled");
    }
    return absl::OkStatus();
  }
};

}  // namespace tensorweir
