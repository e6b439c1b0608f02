// Keeps the compiled plans that were used last, within a number and a size.
#pragma once

#include <condition_variable>
#include <list>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "base/mutex.h"
#include "core/compiler/ir/plan.h"
#include "core/runtime/plan_key.h"

namespace tensorweir {

// Any thread may use it. Its plans are charged to its owner. All the caches of one owner together
// keep at most a quarter of that owner's memory, by dropping whichever plan was used longest ago.
class PlanCache {
 public:
  using SharedPlan = std::shared_ptr<const Plan>;

  PlanCache(size_t max_plans, Account& owner);
  ~PlanCache();

  // Returns null if there is none.
  SharedPlan Find(const PlanKey& key);
  // Returns the plan under `key`, unless that is `stale`, and otherwise keeps and returns what
  // `compile` makes. Callers who come meanwhile wait for that, and do not compile. A plan with a
  // compile_error is returned but not kept, since its cause may pass.
  absl::StatusOr<SharedPlan> FindOrCompile(const PlanKey& key, const Plan* stale,
                                           absl::FunctionRef<absl::StatusOr<Plan>()> compile,
                                           const StopToken& stop);
  // Returns how many plans there were.
  int64_t Clear();
  int64_t size() const;
  std::vector<SharedPlan> plans() const;

 private:
  class Budget;
  struct Entry {
    std::string key;
    SharedPlan plan;
    int64_t bytes;     // This counts its folded constants too.
    int64_t last_use;  // This is by the budget's clock.
  };
  using Entries = std::list<Entry>;

  SharedPlan FindLocked(const PlanKey& key) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<SharedPlan> Insert(const PlanKey& key, Plan plan);
  // Moves the entry to `dropped`, for the caller to destroy once it holds no lock.
  void Drop(Entries::iterator entry, Entries& dropped) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const size_t max_plans_;
  Account& owner_;
  Budget& budget_;
  mutable Mutex mutex_;
  Entries entries_ ABSL_GUARDED_BY(mutex_);  // The latest comes first.
  absl::flat_hash_map<std::string_view, Entries::iterator> by_key_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_set<std::string_view> compiling_ ABSL_GUARDED_BY(mutex_);
  std::condition_variable compiled_;
};

}  // namespace tensorweir
