#pragma once

#include <memory>

#include "core/tensor/tensor.h"

namespace tensorweir {

// Something other than a tensor that a graph can pass around or keep, such as a variable.
class Object {
 public:
  virtual ~Object() = default;
};

// What travels along an edge at run time: a tensor or an object.
struct Value {
  Tensor tensor;
  std::shared_ptr<Object> object;
};

}  // namespace tensorweir
