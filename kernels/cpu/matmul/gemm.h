// The float32 GEMM, which takes operands of any strides and applies an epilogue.
#pragma once

#include "kernels/cpu/microkernels/narrow.h"
#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

// Makes the kernel for a MatMul of float32.
KernelOr MakeGemm(const ir::MatMul& matmul, const ir::Call& call, int threads, DotProducts dots);

}  // namespace tensorweir::cpu
