#pragma once

#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

// The kernel for a MatMul of float32.
KernelOr MakeGemm(const ir::MatMul& matmul, const ir::Call& call, int threads);

}  // namespace tensorweir::cpu
