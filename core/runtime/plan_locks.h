#pragma once

#include <algorithm>
#include <memory>

#include "core/compiler/ir/plan.h"

namespace tensorweir {

// Holds the locks of one plan's variables. All runs take them in order of id, so none deadlock.
class PlanLocks {
 public:
  PlanLocks() = default;
  PlanLocks(const PlanLocks&) = delete;
  PlanLocks& operator=(const PlanLocks&) = delete;
  ~PlanLocks() { Release(); }

  // Keeps the locks that are held if `plan` needs the same ones, and otherwise lets go first.
  absl::Status Acquire(std::shared_ptr<const Plan> plan, const StopToken& stop) {
    const auto same = [](const VariableUse& a, const VariableUse& b) {
      return a.variable == b.variable && a.writes == b.writes;
    };
    if (plan_ != nullptr && !std::ranges::equal(plan_->variables, plan->variables, same)) Release();
    for (plan_ = std::move(plan); held_ < plan_->variables.size(); ++held_) {
      const VariableUse& use = plan_->variables[held_];
      RETURN_IF_ERROR(use.variable->lock().Lock(use.writes, stop));
    }
    return absl::OkStatus();
  }

  // Gives up where it would have to wait. No locks may be held yet.
  bool TryAcquire(std::shared_ptr<const Plan> plan) {
    for (plan_ = std::move(plan); held_ < plan_->variables.size(); ++held_) {
      const VariableUse& use = plan_->variables[held_];
      if (!use.variable->lock().TryLock(use.writes)) return false;
    }
    return true;
  }

  bool HaveWaiters() const {
    return std::ranges::any_of(
        plan_->variables, [](const VariableUse& use) { return use.variable->lock().HasWaiters(); });
  }

  // Lets the runs that are waiting for any of the locks go first.
  absl::Status Yield(const StopToken& stop) {
    Release();
    return Acquire(plan_, stop);
  }

 private:
  void Release() {
    while (held_ > 0) plan_->variables[--held_].variable->lock().Unlock();
  }

  std::shared_ptr<const Plan> plan_;
  size_t held_ = 0;  // How many of the plan's variables, from the first.
};

}  // namespace tensorweir
