// Effect analysis: finds which variables a call, a conditional or a loop may read or write.
#pragma once

#include <span>
#include <vector>

#include "core/compiler/ir/environment.h"

namespace tensorweir {

// Says what some nodes, and all the functions that they can call, may do to variables.
struct VariableEffects {
  bool reads = false;
  bool writes = false;
  bool has_bodies = false;  // This is set if there is a call, a conditional or a loop among them.
  bool has_step_checks = false;
  bool advances_iterator = false;
  std::vector<const Node*> variable_nodes;  // These are the nodes among them that name a variable.
};

VariableEffects VariableEffectsOf(std::vector<const Node*> nodes, const Environment& environment);
VariableEffects VariableEffectsOf(const Region& region, const Environment& environment);

// Returns whether the condition of an Enter/Exit loop reads a variable.
bool ConditionReads(const Region& loop, const Environment& environment);

}  // namespace tensorweir
