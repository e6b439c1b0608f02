#include "server/jobs/job_queue.h"

namespace tensorweir {
namespace {

// A tenant that has a quota gains nothing from the end of another's job.
bool ShareMemory(const Tenant& tenant, const Tenant& other) {
  return &tenant == &other || tenant.account.limits.host_bytes == INT64_MAX;
}

}  // namespace

int64_t JobQueue::CountOf(const Tenant& tenant) const {
  const MutexLock lock(mutex_);
  return std::ranges::count(entries_, &tenant, &Entry::tenant);
}

JobQueue::Place JobQueue::Join(const Tenant& tenant) {
  const MutexLock lock(mutex_);
  return entries_.insert(entries_.end(), {&tenant});
}

void JobQueue::Leave(Place place) {
  const MutexLock lock(mutex_);
  for (Entry& other : entries_) {
    if (ShareMemory(*other.tenant, *place->tenant)) other.awaits_memory = false;
  }
  entries_.erase(place);
  changed_.notify_all();
}

bool JobQueue::HasRival(const Entry& job) const {
  bool is_earlier = true;
  for (const Entry& other : entries_) {
    is_earlier &= &other != &job;
    // The newer of two jobs may be what has taken the other's memory, so that one tries first.
    const bool goes_first = other.is_running || (is_earlier && other.awaits_memory);
    if (&other != &job && goes_first && ShareMemory(*job.tenant, *other.tenant)) return true;
  }
  return false;
}

bool JobQueue::MayRun(Place place) const {
  if (place->awaits_memory && HasRival(*place)) return false;
  int64_t running = 0;
  bool is_earlier = true;
  for (const Entry& other : entries_) {
    is_earlier &= &other != &*place;
    if (other.tenant != place->tenant) continue;
    if (is_earlier && !other.is_running) return false;
    running += other.is_running ? 1 : 0;
  }
  const int64_t own = place->tenant->settings.max_jobs;
  return running < (own > 0 ? own : max_jobs_);
}

absl::Status JobQueue::AwaitTurn(Place place, const StopToken& stop) {
  // Neither a stop nor a reload of the limits wakes the waiter.
  constexpr std::chrono::milliseconds kPoll(100);
  MutexLock lock(mutex_);
  while (!stop.IsStopped() && !MayRun(place)) changed_.wait_for(lock, kPoll);
  RETURN_IF_ERROR(stop.Check());
  place->is_running = true;
  place->awaits_memory = false;
  changed_.notify_all();
  return absl::OkStatus();
}

bool JobQueue::YieldMemory(Place place) {
  const MutexLock lock(mutex_);
  if (!HasRival(*place)) return false;
  place->is_running = false;
  place->awaits_memory = true;
  changed_.notify_all();
  return true;
}

}  // namespace tensorweir
