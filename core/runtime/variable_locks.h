// Locks several variables at once, for a run or for a save or restore.
#pragma once

#include <memory>
#include <vector>

#include "core/compiler/ir/plan.h"

namespace tensorweir {

// Everybody takes variables' locks in order of id, so nobody deadlocks. Frozen variables need none.
class VariableLocks {
 public:
  VariableLocks() = default;
  VariableLocks(VariableLocks&& other) noexcept
      : uses_(std::move(other.uses_)),
        held_(std::move(other.held_)),
        passed_(std::exchange(other.passed_, 0)) {
    other.held_.clear();
  }
  ~VariableLocks() { Release(); }

  // Keeps the locks that are held if `plan` needs the same ones, and otherwise lets go first.
  absl::Status Acquire(const std::shared_ptr<const Plan>& plan, const StopToken& stop) {
    return Acquire({plan, &plan->variables}, stop);
  }
  // No variable may come twice.
  absl::Status Acquire(std::vector<std::shared_ptr<Variable>> variables, bool exclusive,
                       const StopToken& stop);
  // Gives up where it would have to wait. No locks may be held yet.
  bool TryAcquire(const std::shared_ptr<const Plan>& plan);

  size_t held() const { return held_.size(); }
  // Returns the first variable that `plan` uses without the lock that it needs, or null.
  const Variable* FirstUnlocked(const Plan& plan) const;
  bool HaveWaiters() const;
  // Lets those who are waiting for any of the locks go first.
  absl::Status Yield(const StopToken& stop);

 private:
  using Uses = std::shared_ptr<const std::vector<VariableUse>>;

  absl::Status Acquire(Uses uses, const StopToken& stop);
  void Release();

  Uses uses_;
  absl::InlinedVector<FairLock*, 8> held_;
  size_t passed_ = 0;  // So many of `uses_`, from the first, are locked or frozen.
};

}  // namespace tensorweir
