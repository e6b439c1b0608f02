#pragma once

#include <span>
#include <vector>

#include "core/compiler/environment.h"
#include "core/compiler/plan.h"

namespace tensorweir {

// A plan for any arguments that have the types of these, and the same variables. Errors are in
// Plan::refusal.
Plan Compile(const Region& region, std::span<const Value> arguments, Environment& environment);

// A plan for one node, whose arguments are its inputs. It serves any inputs of the same types that
// have the same variables, and the same values where the op declares them `const`.
Plan CompileNode(const Node& node, std::span<const Value> inputs, Environment& environment);

}  // namespace tensorweir
