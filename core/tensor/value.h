// Run-time values: tensors, and objects such as variables and lists.
#pragma once

#include <memory>

#include "core/tensor/tensor.h"

namespace tensorweir {

// The limit on nesting can be set no higher than this.
inline constexpr int kMaxNesting = 1000;

// An object is anything but a tensor that a graph can pass around or keep, such as a variable.
class Object {
 public:
  virtual ~Object() = default;
  // Returns kResource or kVariant.
  virtual DType dtype() const { return DType::kResource; }
  // Returns how deep objects nest in it. Nothing may hold one at kMaxNesting, so there is no cycle
  // of objects, and no long chain to recurse along.
  virtual int nesting() const { return 0; }
  // Charges for what it has grown by. Only its sole holder may call this.
  virtual absl::Status Recharge() { return absl::OkStatus(); }
};

// A value travels along an edge at run time. It is a tensor, an object, or neither if the edge is
// dead.
struct Value {
  Tensor tensor;
  std::shared_ptr<Object> object;

  bool is_dead() const { return !tensor && object == nullptr; }
};

}  // namespace tensorweir
