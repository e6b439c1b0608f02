// The passes that compute once what does not change: weights between runs, and a loop's invariants.
#pragma once

#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/program.h"

namespace tensorweir {

// For each buffer, whether it is made cheaply from constants and variables that the program does
// not write, and so is likely to be the same in the next run.
std::vector<bool> FindConstantAcrossRuns(const Program& program);

// For each buffer of a loop's body, whether every iteration is likely to give it the same value.
std::vector<bool> FindInvariant(const Program& program);

// Turns the steady operands of products into CachedValue instructions.
absl::Status CacheWeights(Program& program, const Environment& environment);

// In a loop, does the same for any costly value that each iteration would compute alike.
absl::Status HoistInvariants(Program& program, const Environment& environment);

}  // namespace tensorweir
