#include "core/runtime/variable_locks.h"

#include <algorithm>
#include <ranges>

namespace tensorweir {

absl::Status VariableLocks::Acquire(std::vector<std::shared_ptr<Variable>> variables,
                                    bool exclusive, const StopToken& stop) {
  std::ranges::sort(variables, {}, &Variable::id);
  auto uses = std::make_shared<std::vector<VariableUse>>();
  for (auto& variable : variables) uses->push_back({std::move(variable), exclusive});
  return Acquire(std::move(uses), stop);
}

absl::Status VariableLocks::Acquire(Uses uses, const StopToken& stop) {
  const auto same = [](const VariableUse& a, const VariableUse& b) {
    return a.variable == b.variable && a.writes == b.writes;
  };
  if (uses_ != nullptr && !std::ranges::equal(*uses_, *uses, same)) Release();
  held_.reserve(uses->size());  // A lock that has been taken must not fail to be listed.
  for (uses_ = std::move(uses); passed_ < uses_->size(); ++passed_) {
    const VariableUse& use = (*uses_)[passed_];
    if (!use.variable->is_frozen()) {
      RETURN_IF_ERROR(use.variable->lock().Lock(use.writes, stop));
      held_.push_back(&use.variable->lock());
    }
    // The variable may also have been frozen while its lock was awaited.
    if (use.writes && use.variable->is_frozen()) {
      return FailedPrecondition("variable ", Quote(use.variable->name()),
                                " belongs to a served model or an adapter's base, ",
                                "and cannot be written");
    }
  }
  return absl::OkStatus();
}

bool VariableLocks::TryAcquire(const std::shared_ptr<const Plan>& plan) {
  held_.reserve(plan->variables.size());
  for (uses_ = {plan, &plan->variables}; passed_ < uses_->size(); ++passed_) {
    const VariableUse& use = (*uses_)[passed_];
    if (use.variable->is_frozen() && !use.writes) continue;
    if (use.variable->is_frozen() || !use.variable->lock().TryLock(use.writes)) return false;
    held_.push_back(&use.variable->lock());
  }
  return true;
}

const Variable* VariableLocks::FirstUnlocked(const Plan& plan) const {
  auto held = uses_->begin();
  for (const VariableUse& use : plan.variables) {
    while (held != uses_->end() && held->variable->id() < use.variable->id()) ++held;
    if (held == uses_->end() || held->variable != use.variable || (use.writes && !held->writes))
      return use.variable.get();
  }
  return nullptr;
}

bool VariableLocks::HaveWaiters() const {
  return std::ranges::any_of(held_, &FairLock::HasWaiters);
}

absl::Status VariableLocks::Yield(const StopToken& stop) {
  Release();
  return Acquire(uses_, stop);
}

void VariableLocks::Release() {
  for (FairLock* lock : std::views::reverse(held_)) lock->Unlock();
  held_.clear();
  passed_ = 0;
}

}  // namespace tensorweir
