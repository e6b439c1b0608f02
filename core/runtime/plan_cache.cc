#include "core/runtime/plan_cache.h"

#include <map>

#include "absl/cleanup/cleanup.h"

namespace tensorweir {
namespace {

// Cancellation is a flag that nobody signals.
constexpr std::chrono::milliseconds kPollInterval(10);
// Plans may take this part of their owner's memory, and no more than this however much it has.
constexpr int64_t kPartOfMemory = 4;
constexpr int64_t kMaxBudget = int64_t{1} << 30;

// A constant that the graph holds too would not be freed with the plan.
int64_t FoldedBytes(const Plan& plan) {
  absl::flat_hash_map<const Buffer*, int64_t> holders;
  int64_t bytes = 0;
  const auto count = [&](const Tensor& constant) {
    if (constant && ++holders[constant.buffer().get()] == constant.buffer().use_count())
      bytes += constant.byte_size();
  };
  std::ranges::for_each(plan.constants, count);
  for (const Plan::Source& result : plan.results) count(result.constant.tensor);
  for (const Plan::Step& step : plan.steps) {
    if (const auto* values = std::get_if<Plan::ValueStep>(&step.work)) {
      for (const Plan::Source& input : values->inputs) count(input.constant.tensor);
    }
  }
  return bytes;
}

}  // namespace

// Counts what one account's caches hold together. Its mutex is taken before any cache's.
class PlanCache::Budget {
 public:
  static Budget& Of(const Account& account) {
    static Mutex mutex;
    static auto* const budgets = new std::map<const Account*, Budget>;
    const MutexLock lock(mutex);
    return (*budgets)[&account];
  }

  void Join(PlanCache* cache) {
    const MutexLock lock(mutex_);
    caches_.insert(cache);
  }
  void Leave(PlanCache* cache) {
    const MutexLock lock(mutex_);
    caches_.erase(cache);
  }

  // Drops the plan that was used longest ago. Returns false if there is none.
  bool DropOldest() {
    Entries dropped;
    const MutexLock lock(mutex_);
    PlanCache* holder = nullptr;
    int64_t oldest = INT64_MAX;
    for (PlanCache* cache : caches_) {
      const MutexLock inner(cache->mutex_);
      if (cache->entries_.empty() || cache->entries_.back().last_use >= oldest) continue;
      oldest = cache->entries_.back().last_use;
      holder = cache;
    }
    if (holder == nullptr) return false;
    const MutexLock inner(holder->mutex_);
    if (!holder->entries_.empty()) holder->Drop(std::prev(holder->entries_.end()), dropped);
    return true;
  }

  std::atomic<int64_t> bytes = 0;
  // It ticks only with each new plan, so that a hit need not write to it.
  std::atomic<int64_t> clock = 0;

 private:
  Mutex mutex_;
  absl::flat_hash_set<PlanCache*> caches_ ABSL_GUARDED_BY(mutex_);
};

PlanCache::PlanCache(size_t max_plans, Account& owner)
    : max_plans_(max_plans), owner_(owner), budget_(Budget::Of(owner)) {
  budget_.Join(this);
}

PlanCache::~PlanCache() {
  budget_.Leave(this);
  Clear();
}

PlanCache::SharedPlan PlanCache::Find(const PlanKey& key) {
  const MutexLock lock(mutex_);
  return FindLocked(key);
}

PlanCache::SharedPlan PlanCache::FindLocked(const PlanKey& key) {
  const auto found = by_key_.find(key.bytes());
  if (found == by_key_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  found->second->last_use = budget_.clock.load(std::memory_order_relaxed);
  return found->second->plan;
}

absl::StatusOr<PlanCache::SharedPlan> PlanCache::FindOrCompile(
    const PlanKey& key, const Plan* stale, absl::FunctionRef<absl::StatusOr<Plan>()> compile,
    const StopToken& stop) {
  for (MutexLock lock(mutex_);; compiled_.wait_for(lock, kPollInterval)) {
    if (SharedPlan plan = FindLocked(key); plan != nullptr && plan.get() != stale) return plan;
    if (compiling_.insert(key.bytes()).second) break;
    RETURN_IF_ERROR(stop.Check());
  }
  const absl::Cleanup finish = [&] {
    const MutexLock lock(mutex_);
    compiling_.erase(key.bytes());
    compiled_.notify_all();
  };
  ASSIGN_OR_RETURN(Plan plan, compile());
  if (!plan.compile_error.ok()) return std::make_shared<const Plan>(std::move(plan));
  return Insert(key, std::move(plan));
}

absl::StatusOr<PlanCache::SharedPlan> PlanCache::Insert(const PlanKey& key, Plan plan) {
  const Account::Scope payer(owner_);
  const int64_t own_bytes = plan.bytes + std::ssize(key.bytes());
  const int64_t bytes = own_bytes + FoldedBytes(plan);
  const int64_t most = std::min(owner_.host_limit() / kPartOfMemory, kMaxBudget);
  // A plan that is over the budget by itself is kept alone, since its run needs it anyway.
  while (budget_.bytes + bytes > most && budget_.DropOldest()) continue;
  // The charge lasts as long as the plan does, which a run may hold after it has been dropped.
  const auto holder = std::make_shared<std::pair<Plan, Charge>>(std::move(plan), Charge());
  for (absl::Status paid; !(paid = holder->second.Add(own_bytes)).ok();) {
    if (!budget_.DropOldest()) return WithContext(paid, "the compiled plan");
  }
  SharedPlan shared(holder, &holder->first);
  Entries added = {{key.bytes(), shared, bytes, ++budget_.clock}};
  Entries dropped;
  const MutexLock lock(mutex_);
  if (const auto found = by_key_.find(key.bytes()); found != by_key_.end())
    Drop(found->second, dropped);
  by_key_.emplace(added.front().key, added.begin());
  entries_.splice(entries_.begin(), added);
  budget_.bytes += bytes;
  if (entries_.size() > max_plans_) Drop(std::prev(entries_.end()), dropped);
  return shared;
}

void PlanCache::Drop(Entries::iterator entry, Entries& dropped) {
  budget_.bytes -= entry->bytes;
  by_key_.erase(entry->key);
  dropped.splice(dropped.end(), entries_, entry);
}

int64_t PlanCache::Clear() {
  Entries dropped;
  const MutexLock lock(mutex_);
  while (!entries_.empty()) Drop(entries_.begin(), dropped);
  return std::ssize(dropped);
}

std::vector<PlanCache::SharedPlan> PlanCache::plans() const {
  const MutexLock lock(mutex_);
  std::vector<SharedPlan> plans;
  for (const Entry& entry : entries_) plans.push_back(entry.plan);
  return plans;
}

int64_t PlanCache::size() const {
  const MutexLock lock(mutex_);
  return std::ssize(entries_);
}

}  // namespace tensorweir
