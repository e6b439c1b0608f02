// A valid call of each differentiable op, for checks that treat all ops alike.
#pragma once

#include "tests/support/harness.h"

namespace tensorweir::test {

struct Sample {
  // An input is a fixed tensor, or random numbers that the op can be differentiated by.
  struct Input {
    Tensor fixed;
    Dims shape;
    double low = -2;
    double high = 2;
    DType dtype = DType::kFloat64;
    // Where not every value is valid, this makes what the op gets instead.
    Expr (*prepare)(const Expr&) = nullptr;

    Tensor Make(std::mt19937& random) const {
      return fixed ? fixed : RandomTensor(random, dtype, shape, low, high);
    }
  };

  std::string op;
  std::vector<Input> inputs;
  NamedAttrs attrs = {};
  std::vector<int> outputs = {0};  // These outputs are differentiated.
};

std::vector<Sample> Samples();

}  // namespace tensorweir::test
