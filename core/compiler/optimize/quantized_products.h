// The pass that takes quantized and bfloat16 operands to a device's narrow kernels.
#pragma once

#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/program.h"

namespace tensorweir {

// Finds the float32 products whose weights are widened from a narrow type and do not change between
// runs, and has the device pack them in that type again, which loses nothing. The scale that
// dequantizes an operand is applied to the product instead. If the other operand is narrow too, the
// device may multiply both as they are. Returns whether it has left any work for dead-code
// elimination.
absl::StatusOr<bool> NarrowQuantizedProducts(Program& program, const Environment& environment);

}  // namespace tensorweir
