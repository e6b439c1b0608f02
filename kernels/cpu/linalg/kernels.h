// The kernels for factoring matrices, and for Fourier transforms.
#pragma once

#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

KernelOr MakeKernel(const ir::Decompose& decompose, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::Fft& fft, const ir::Call& call, int threads);

}  // namespace tensorweir::cpu
