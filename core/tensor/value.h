#pragma once

#include <memory>

#include "core/tensor/tensor.h"

namespace tensorweir {

// The highest that the limit on nesting can be set.
inline constexpr int kMaxNesting = 1000;

// Something other than a tensor that a graph can pass around or keep, such as a variable.
class Object {
 public:
  virtual ~Object() = default;
  // kResource or kVariant.
  virtual DType dtype() const { return DType::kResource; }
  // How deep objects nest in it. Nothing may hold one at kMaxNesting, so there is no cycle of
  // objects, and no long chain to recurse along.
  virtual int nesting() const { return 0; }
  // Charges for what it has grown by. Only its sole holder may call this.
  virtual absl::Status Recharge() { return absl::OkStatus(); }
};

// What travels along an edge at run time: a tensor, an object, or neither if the edge is dead.
struct Value {
  Tensor tensor;
  std::shared_ptr<Object> object;

  bool is_dead() const { return !tensor && object == nullptr; }
};

}  // namespace tensorweir
