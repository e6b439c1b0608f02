// Constants in the compact form that a graph gives them.
#pragma once

#include "core/tensor/tensor.h"

namespace tensorweir {

// The last listed element repeats to fill the shape. A graph can thus hold a huge tensor of zeros
// at no cost until a run needs its bytes.
struct Literal {
  Dims shape;
  Tensor listed;  // It has at least one element, unless the shape has none.

  static Literal Of(Tensor tensor) { return {tensor.shape(), std::move(tensor)}; }

  absl::StatusOr<Tensor> Expand() const;
};

}  // namespace tensorweir
