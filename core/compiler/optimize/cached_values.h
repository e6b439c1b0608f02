// The passes that compute once what does not change: weights between runs, and a loop's invariants.
#pragma once

#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/program.h"

namespace tensorweir {

// Returns, for each buffer, whether it is made cheaply from constants and variables that the
// program does not write, and so is likely to be the same in the next run.
std::vector<bool> FindConstantAcrossRuns(const Program& program);

// Returns, for each buffer of a loop's body, whether it is likely to be loop-invariant.
std::vector<bool> FindInvariant(const Program& program);

// Turns the operands of matmuls and convolutions that are constant across runs into CachedValue
// instructions, so that weights are normalized, transposed and prepacked once.
absl::Status CacheWeights(Program& program, const Environment& environment);

// Turns a loop body's costly invariants into CachedValue instructions, which the loop computes
// once. This is loop-invariant code motion.
absl::Status HoistInvariants(Program& program, const Environment& environment);

}  // namespace tensorweir
