// Decides which of the jobs that have not ended may run.
#pragma once

#include <condition_variable>
#include <list>

#include "server/tenants/tenant.h"

namespace tensorweir {

// Each tenant's jobs begin in the order in which they joined, as many at once as it may have. Any
// thread may use the queue.
class JobQueue {
  struct Entry {
    const Tenant* tenant;
    bool is_running = false;
    bool awaits_memory = false;
  };

 public:
  using Place = std::list<Entry>::iterator;

  // `max_jobs` is for the tenants that have no limit of their own.
  explicit JobQueue(int64_t max_jobs) : max_jobs_(max_jobs) {}

  int64_t CountOf(const Tenant& tenant) const;
  // Each Join needs a Leave.
  Place Join(const Tenant& tenant);
  void Leave(Place place);

  absl::Status AwaitTurn(Place place, const StopToken& stop);
  // Puts back a job that has run out of memory, until one of those that share that memory has left.
  // Returns false, and does nothing, if none of them runs or has waited for longer.
  bool YieldMemory(Place place);

 private:
  bool MayRun(Place place) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool HasRival(const Entry& job) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const int64_t max_jobs_;
  mutable Mutex mutex_;
  std::condition_variable changed_;
  std::list<Entry> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir
