// The pass that gives each product its precision, and has the device prepack its weights.
#pragma once

#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/program.h"

namespace tensorweir {

// Returns whether a MatMul's second operand is one matrix, as Pack needs. It must have no batch,
// and must be no broadcast, which packing would write out.
bool HasPackableOperand(const Instruction& matmul, const Program& program);

// Returns the form in which `device` would keep the weights of a MatMul whose second operand is
// packable and constant across runs, if it would prepack them.
std::optional<View> KeptFormOf(const Instruction& matmul, const Program& program, int device,
                               const Environment& environment);

// Weights are prepacked if they are constant across runs, invariant in a loop, or used often.
// `will_hoist` says that HoistInvariants follows.
absl::Status Prepack(Program& program, bool will_hoist, const Environment& environment);

}  // namespace tensorweir
