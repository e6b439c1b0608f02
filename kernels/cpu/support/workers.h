#pragma once

#include <algorithm>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "kernels/ir/layout.h"

namespace tensorweir::cpu {

// The threads over which kernels split their work.
class Workers {
 public:
  // Below this cost (see ir::EstimateCost), handing work to another thread loses time.
  static constexpr double kMinSharedCost = 100e3;

  virtual ~Workers() = default;

  // How many threads can work at once, counting the caller.
  virtual int count() const = 0;

  // Calls task(0) to task(tasks - 1), some on this thread, and returns when all have finished.
  virtual void Run(int tasks, absl::FunctionRef<void(int)> task) = 0;

  // Covers [0, size) with calls to body(begin, end), on as many threads as `cost` is worth.
  void Split(int64_t size, double cost, absl::FunctionRef<void(int64_t, int64_t)> body) {
    if (cost < kMinSharedCost || count() == 1 || size == 1) return body(0, size);
    // More pieces than threads, so that a thread which starts late delays nobody.
    const double per_thread = std::min(4.0, 2 * cost / kMinSharedCost / count());
    const int64_t pieces =
        std::min(size, per_thread < 1 ? static_cast<int64_t>(per_thread * count())
                                      : static_cast<int64_t>(per_thread) * count());
    Run(static_cast<int>(pieces), [&](int i) { body(size * i / pieces, size * (i + 1) / pieces); });
  }
};

}  // namespace tensorweir::cpu
