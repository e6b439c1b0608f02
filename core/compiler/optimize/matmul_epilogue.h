// Epilogue fusion: the pass that moves a bias, a residual and a clamp into a matmul's kernel.
#pragma once

#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/program.h"

namespace tensorweir {

// Fuses the elementwise steps after each matmul into its epilogue, and prepacks weights that are
// constant across runs or used often. `will_hoist` says that HoistInvariants follows.
absl::Status FuseMatMulEpilogues(Program& program, bool will_hoist, const Environment& environment);

}  // namespace tensorweir
