// The pass that turns a sum over a batch of products into one product of greater depth.
#pragma once

#include "core/compiler/ir/program.h"

namespace tensorweir {

// The gradient of the weights in [B, T, K] @ [K, N] has this form, whoever built it. The products
// that it replaces are left for dead-code elimination. Returns whether there were any.
bool MergeSummedProducts(Program& program);

}  // namespace tensorweir
