// The kernels for matrix multiplication.
#pragma once

#include "kernels/cpu/matmul/packing.h"  // IWYU pragma: export
#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

KernelOr MakeKernel(const ir::MatMul& matmul, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::Pack& pack, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::Tiled& tiled, const ir::Call& call, int threads);

}  // namespace tensorweir::cpu
