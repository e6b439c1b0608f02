// The kernels for moving and ordering rows by index.
#pragma once

#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

KernelOr MakeKernel(const ir::Gather& gather, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::Scatter& scatter, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::Sort& sort, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::FirstOccurrence&, const ir::Call& call, int threads);

}  // namespace tensorweir::cpu
