// Checks gradients against finite differences.
#pragma once

#include "tests/support/harness.h"

namespace tensorweir::test {

// Compares the gradients of a weighted sum of the squares of `ys` with central differences, and
// then their own gradients too. The xs are fed `values`.
void CheckTwoDerivatives(Harness& h, std::mt19937& random, const std::vector<Expr>& ys,
                         const std::vector<Expr>& xs, const std::vector<Tensor>& values);

}  // namespace tensorweir::test
