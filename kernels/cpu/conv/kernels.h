// The kernels for convolutions and pooling.
#pragma once

#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

KernelOr MakeKernel(const ir::Convolution& convolution, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::Depthwise& depthwise, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::MaxPool& pool, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::MaxUnpool& unpool, const ir::Call& call, int threads);

}  // namespace tensorweir::cpu
