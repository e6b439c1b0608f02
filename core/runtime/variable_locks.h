#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "core/tensor/variable.h"

namespace tensorweir {

// Holds the locks of several variables outside a run. Like a run, it takes them in order of id.
class VariableLocks {
 public:
  VariableLocks() = default;
  VariableLocks(const VariableLocks&) = delete;
  VariableLocks& operator=(const VariableLocks&) = delete;
  ~VariableLocks() {
    for (const auto& variable : held_) variable->lock().Unlock();
  }

  // Only once, and with no variable twice.
  absl::Status Acquire(std::vector<std::shared_ptr<Variable>> variables, bool exclusive,
                       const StopToken& stop) {
    std::ranges::sort(variables, {}, &Variable::id);
    held_.reserve(variables.size());
    for (auto& variable : variables) {
      RETURN_IF_ERROR(variable->lock().Lock(exclusive, stop));
      held_.push_back(std::move(variable));
    }
    return absl::OkStatus();
  }

 private:
  std::vector<std::shared_ptr<Variable>> held_;
};

}  // namespace tensorweir
