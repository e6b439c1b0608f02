// The kernels for factoring matrices.
#pragma once

#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

KernelOr MakeKernel(const ir::Decompose& decompose, const ir::Call& call, int threads);

}  // namespace tensorweir::cpu
