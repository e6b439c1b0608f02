// The CPU's kernel for any primitive.
#pragma once

#include "kernels/cpu/conv/kernels.h"
#include "kernels/cpu/elementwise/kernels.h"
#include "kernels/cpu/indexing/kernels.h"
#include "kernels/cpu/linalg/kernels.h"
#include "kernels/cpu/matmul/kernels.h"
#include "kernels/cpu/random/kernels.h"

namespace tensorweir::cpu {

// Makes a kernel whose work is cut to suit up to `threads` threads. It is correct on any number.
inline KernelOr MakeKernel(const ir::Call& call, int threads) {
  return std::visit([&](const auto& primitive) { return MakeKernel(primitive, call, threads); },
                    call.primitive);
}

}  // namespace tensorweir::cpu
