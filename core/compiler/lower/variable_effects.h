#pragma once

#include <span>
#include <vector>

#include "core/compiler/ir/environment.h"

namespace tensorweir {

// What some nodes, and all the functions that they can call, may do to variables.
struct Reach {
  bool reads = false;
  bool writes = false;
  bool has_bodies = false;  // Whether there is a call, a conditional or a loop among them.
  bool has_step_checks = false;
  std::vector<const Node*> namers;  // The nodes among them that name a variable.
};

Reach ReachOf(std::vector<const Node*> nodes, const Environment& environment);
Reach ReachOf(const Region& region, const Environment& environment);

// Whether the condition of an Enter/Exit loop looks at a variable.
bool ConditionReads(const Region& loop, const Environment& environment);

}  // namespace tensorweir
