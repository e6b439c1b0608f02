#include "core/runtime/plan_cache.h"

namespace tensorweir {

std::shared_ptr<const Plan> PlanCache::Find(const PlanKey& key) {
  const std::lock_guard lock(mutex_);
  const auto found = by_key_.find(key.bytes());
  if (found == by_key_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->plan;
}

std::shared_ptr<const Plan> PlanCache::Insert(const PlanKey& key, Plan plan) {
  auto shared = std::make_shared<const Plan>(std::move(plan));
  if (!shared->compile_error.ok()) return shared;
  std::list<Entry> dropped;  // Destroyed after the lock is released, since that can take a while.
  const std::lock_guard lock(mutex_);
  const auto drop = [&](std::list<Entry>::iterator entry) {
    by_key_.erase(entry->key);
    dropped.splice(dropped.end(), entries_, entry);
  };
  if (const auto found = by_key_.find(key.bytes()); found != by_key_.end()) drop(found->second);
  entries_.push_front({key.bytes(), shared});
  by_key_.emplace(entries_.front().key, entries_.begin());
  if (entries_.size() > capacity_) drop(std::prev(entries_.end()));
  return shared;
}

int64_t PlanCache::Clear() {
  std::list<Entry> dropped;
  const std::lock_guard lock(mutex_);
  by_key_.clear();
  dropped.swap(entries_);
  return std::ssize(dropped);
}

std::vector<std::shared_ptr<const Plan>> PlanCache::plans() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<const Plan>> plans;
  for (const Entry& entry : entries_) plans.push_back(entry.plan);
  return plans;
}

int64_t PlanCache::size() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(entries_);
}

}  // namespace tensorweir
