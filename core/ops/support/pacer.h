// Lets a host function that runs long be stopped, and give other tenants their turns.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/status/status.h"

namespace tensorweir {

// A host function counts its work with Pacer::Count, in steps of a few nanoseconds, such as one
// comparison in a tree. The executor gives the thread a Pacer for the time of the function. Without
// one, as in constant folding, counting does nothing.
class Pacer {
 public:
  // Count leaves the host function by this exception, which the executor catches.
  struct Stopped {
    absl::Status status;
  };

  // A lookup in a hash table that has outgrown the cache takes about so many steps.
  static constexpr int64_t kLookup = 32;

  // The pacer is this thread's until it is destroyed. A plain Pacer hides the one before it.
  Pacer() : outer_(std::exchange(current_, this)) {}
  Pacer(const Pacer&) = delete;
  Pacer& operator=(const Pacer&) = delete;
  virtual ~Pacer() { current_ = outer_; }

  // Counts work that has been done, and throws if the run should stop.
  static void Count(int64_t steps) {
    steps_left_ -= steps;
    if (steps_left_ < 0) CheckOrThrow();
  }

  // Covers [0, size) with calls of body(first, last), and counts a step for each item. It is for
  // loops that are too tight to count as they go.
  static void InPieces(int64_t size, const auto& body) {
    constexpr int64_t kPiece = 1 << 16;
    for (int64_t first = 0; first < size; first += kPiece) {
      const int64_t last = std::min(size, first + kPiece);
      body(first, last);
      Count(last - first);
    }
  }

 private:
  static constexpr int64_t kStepsBetweenChecks = 1 << 20;

  // Fails if the run should stop.
  virtual absl::Status Check() { return absl::OkStatus(); }

  [[gnu::noinline]] static void CheckOrThrow() {
    steps_left_ = kStepsBetweenChecks;
    if (current_ == nullptr) return;
    if (absl::Status status = current_->Check(); !status.ok()) throw Stopped{std::move(status)};
  }

  // Inner loops count, and the default model of thread-local storage would cost them a call.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local int64_t steps_left_ =
      kStepsBetweenChecks;
  static inline constinit thread_local Pacer* current_ = nullptr;
  Pacer* const outer_;
};

}  // namespace tensorweir
