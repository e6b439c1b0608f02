#include "server/models/model_usage.h"

#include <algorithm>

#include "absl/time/clock.h"

namespace tensorweir {

void ModelUsage::Record(const Account& caller, const Call& call) {
  const Duration whole = call.decoding + call.queued + call.running + call.encoding;
  const double seconds = std::chrono::duration<double>(whole).count();
  const int64_t now_ms = absl::ToUnixMillis(absl::Now());
  const MutexLock lock(mutex_);
  Totals& totals = by_caller_[&caller];
  ++totals.calls[call.code];
  ++totals.buckets[std::ranges::lower_bound(kTimeBuckets, seconds) - kTimeBuckets.begin()];
  totals.last_call_ms = now_ms;
  if (call.code != absl::StatusCode::kOk) {
    totals.failing += whole;
    return;
  }
  totals.rows += static_cast<uint64_t>(call.rows);
  if (call.batch_size > 0) {
    ++totals.runs;
    ++totals.batches[std::ranges::lower_bound(kBatchBuckets, call.batch_size) -
                     kBatchBuckets.begin()];
  }
  totals.decoding += call.decoding;
  totals.queued += call.queued;
  totals.running += call.running;
  totals.encoding += call.encoding;
}

ModelUsage::Totals ModelUsage::Of(const Account& caller) const {
  const MutexLock lock(mutex_);
  const auto found = by_caller_.find(&caller);
  return found == by_caller_.end() ? Totals() : found->second;
}

}  // namespace tensorweir
