// Counts and times the calls of one version of a model, for its statistics and for Prometheus.
#pragma once

#include <array>
#include <chrono>
#include <map>

#include "absl/status/status.h"
#include "base/account.h"
#include "base/mutex.h"
#include "server/sessions/time_buckets.h"

namespace tensorweir {

// Each tenant's calls are kept apart, by its account. Any thread may use a ModelUsage.
class ModelUsage {
 public:
  using Duration = std::chrono::nanoseconds;

  // These are the upper bounds of the buckets of batch sizes.
  static constexpr std::array<int64_t, 8> kBatchBuckets = {1, 2, 4, 8, 16, 32, 64, 128};

  struct Call {
    absl::StatusCode code = absl::StatusCode::kOk;
    int64_t rows = 0;
    // This counts the calls that this call's run served. It is zero if another's run served it.
    int64_t batch_size = 1;
    Duration decoding{};
    Duration queued{};
    Duration running{};
    Duration encoding{};
  };

  struct Totals {
    std::map<absl::StatusCode, uint64_t> calls;
    // This counts all calls by their time. The last bucket has no upper bound.
    std::array<uint64_t, kTimeBuckets.size() + 1> buckets = {};
    int64_t last_call_ms = 0;  // This is Unix time.
    Duration failing{};
    // The rest are of the calls that succeeded.
    uint64_t rows = 0;
    uint64_t runs = 0;
    // This counts the runs by their batch sizes. The last bucket has no upper bound.
    std::array<uint64_t, kBatchBuckets.size() + 1> batches = {};
    Duration decoding{};
    Duration queued{};
    Duration running{};
    Duration encoding{};

    Duration succeeding() const { return decoding + queued + running + encoding; }
  };

  void Record(const Account& caller, const Call& call);
  Totals Of(const Account& caller) const;

 private:
  mutable Mutex mutex_;
  std::map<const Account*, Totals> by_caller_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir
