// Epilogue fusion: the pass that moves a bias, a residual and a clamp into a matmul's kernel.
#pragma once

#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/program.h"

namespace tensorweir {

// Moves what follows a product into it, and packs weights that are steady or used often.
absl::Status FuseMatMulEpilogues(Program& program, bool will_hoist, const Environment& environment);

}  // namespace tensorweir
