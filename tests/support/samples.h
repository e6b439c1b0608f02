// A valid call of each differentiable op, for checks that treat all ops alike.
#pragma once

#include "tests/support/harness.h"

namespace tensorweir::test {

struct Sample {
  // A fixed tensor, or random numbers that the op can be differentiated by.
  struct Input {
    Tensor fixed;
    Dims shape;
    double low = -2;
    double high = 2;
    DType dtype = DType::kFloat64;
    // What the op gets instead, where not every value is valid.
    Expr (*prepare)(const Expr&) = nullptr;

    Tensor Make(std::mt19937& random) const {
      return fixed ? fixed : RandomTensor(random, dtype, shape, low, high);
    }
  };

  std::string op;
  std::vector<Input> inputs;
  NamedAttrs attrs = {};
  std::vector<int> outputs = {0};  // Those to differentiate.
};

std::vector<Sample> Samples();

}  // namespace tensorweir::test
