// Winograd's F(2 x 2, 3 x 3) convolution, as a faster kernel for some matmuls.
#pragma once

#include <optional>

#include "kernels/cpu/matmul/activation.h"
#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

// `direct` is a kernel for this float32 MatMul, and is returned as it is unless that is a 3 x 3
// convolution with strides of 1, or the gradient for its filter, and is large enough to gain. Then
// the result takes 4 multiplications for every 9, and leaves to `direct` only the runs whose data
// it would round much worse. `activation` is that of the epilogue.
std::unique_ptr<ir::Kernel> WithWinograd(std::unique_ptr<ir::Kernel> direct,
                                         const ir::MatMul& matmul, const ir::Call& call,
                                         int threads, std::optional<ActivationProgram> activation);

}  // namespace tensorweir::cpu
