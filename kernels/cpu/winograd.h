#pragma once

#include "kernels/cpu/kernels.h"

namespace tensorweir::cpu {

// A kernel that takes 4 multiplications for every 9, if this float32 MatMul is a 3 x 3 convolution
// with strides of 1, or the gradient for its filter, and is large enough to gain. Otherwise null.
std::unique_ptr<ir::Kernel> MakeWinogradProduct(const ir::MatMul& matmul, const ir::Call& call,
                                                Workers& workers);

}  // namespace tensorweir::cpu
