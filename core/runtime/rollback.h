// Takes back the writes of a training step that fails after it has made some.
#pragma once

#include <utility>
#include <vector>

#include "core/compiler/ir/plan.h"

namespace tensorweir {

// Holds the old values of the variables that the plan marks. A kernel never writes over a buffer
// that has another holder, so nothing needs copying. The run must keep the variables' locks for as
// long as this object lives.
class Rollback {
 public:
  explicit Rollback(const Plan& plan) {
    for (const VariableUse& use : plan.variables) {
      if (use.rolls_back) old_values_.emplace_back(use.variable.get(), use.variable->value());
    }
  }
  Rollback(const Rollback&) = delete;
  Rollback& operator=(const Rollback&) = delete;
  ~Rollback() {
    for (auto& [variable, value] : old_values_) variable->Assign(std::move(value));
  }

  // Lets the writes stand.
  void Cancel() { old_values_.clear(); }

 private:
  std::vector<std::pair<Variable*, Tensor>> old_values_;
};

}  // namespace tensorweir
