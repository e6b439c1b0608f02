// Counts and times one tenant's calls, for GetUsage and for Prometheus.
#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "base/mutex.h"

namespace prometheus {
class Counter;
class Histogram;
class Registry;
}  // namespace prometheus

namespace tensorweir {

namespace v1 {
class TenantUsage;
}

// Any thread may use a Meter.
class Meter {
 public:
  using Seconds = std::chrono::duration<double>;

  explicit Meter(std::string tenant);
  ~Meter();

  // Records a finished call. `method` must last as long as the meter, and be one of a fixed few,
  // since each gets its own series.
  void RecordCall(std::string_view method, absl::StatusCode code, Seconds total, Seconds queued);
  void RecordBatch(int64_t requests);

  // Adds the totals of all that was recorded to `usage`.
  void AddTo(v1::TenantUsage& usage);
  // Returns the metrics in Prometheus's text format. `usages` has an entry for each meter.
  static std::string Expose(std::span<Meter* const> meters,
                            std::span<const v1::TenantUsage> usages);

 private:
  struct Series {
    prometheus::Counter* calls;
    prometheus::Histogram* total;
    prometheus::Histogram* queued;
  };

  Series SeriesOf(std::string_view method, absl::StatusCode code);

  const std::string tenant_;
  const std::unique_ptr<prometheus::Registry> registry_;
  prometheus::Histogram& batches_;
  Mutex mutex_;
  absl::flat_hash_map<std::pair<std::string_view, absl::StatusCode>, Series> series_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir
