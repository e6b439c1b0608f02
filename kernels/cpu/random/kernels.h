// The kernels for random numbers.
#pragma once

#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

KernelOr MakeKernel(const ir::Random& random, const ir::Call& call, int threads);

}  // namespace tensorweir::cpu
