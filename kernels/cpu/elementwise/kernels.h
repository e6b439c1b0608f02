// The kernels for elementwise functions, reductions and copies.
#pragma once

#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

KernelOr MakeKernel(const ir::Map& map, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::ReduceColumns& reduce, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::Copy& copy, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::SplitComplex&, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::JoinComplex&, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::Scan& scan, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::Iota& iota, const ir::Call& call, int threads);
KernelOr MakeKernel(const ir::Check& check, const ir::Call& call, int threads);

}  // namespace tensorweir::cpu
