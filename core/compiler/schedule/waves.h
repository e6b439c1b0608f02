// The pass that gathers a device's primitives into few steps, since each launch has a cost.
#pragma once

#include <cstdint>
#include <vector>

#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/program.h"

namespace tensorweir {

// Says how an instruction is tied to the one before it.
enum class Bond : uint8_t {
  kNone,   // It begins a step.
  kWave,   // It begins another ir::Chain of the same step, which shares no results with the rest.
  kChain,  // It continues the same ir::Chain.
};

// Reorders the instructions so that the members of each wave stand together, and returns the bond
// of each. Only primitives on a device that takes waves are tied.
std::vector<Bond> FormWaves(Program& program, const Environment& environment);

}  // namespace tensorweir
