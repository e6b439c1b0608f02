#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/graph/node.h"
#include "core/ops/support/array.h"
#include "core/tensor/value.h"

namespace tensorweir {

// Code of an op's own that runs on the host at each step, for what no primitive expresses.
using HostFunction =
    std::function<absl::Status(std::span<const Value> inputs, std::span<Value> outputs)>;

// What an op's lowering sees and sets. The shape rule has accepted the inputs, whose shapes are
// all known.
class Lowering {
 public:
  virtual ~Lowering() = default;

  virtual const Node& node() const = 0;
  template <typename T>
  const T& attr(std::string_view name) const {
    return node().attr<T>(name);
  }
  int num_inputs() const { return static_cast<int>(node().inputs.size()); }
  int num_outputs() const { return static_cast<int>(node().outputs.size()); }

  virtual Emitter& emitter() = 0;
  // Of an input that is a tensor.
  virtual Array input(int i) const = 0;
  // Of an input declared `const`.
  virtual const Tensor& constant(int i) const = 0;
  // What the shape rule said.
  virtual const TensorInfo& inferred(int output) const = 0;
  const Dims& output_shape(int output = 0) const { return inferred(output).shape.dims(); }
  // Returns OK, so that a lowering can end with it.
  virtual absl::Status Set(Array value, int output = 0) = 0;

  // Makes the output a handle to the variable of this name, which is created if need be.
  virtual absl::Status SetVariable(std::string_view container, std::string_view name) = 0;
  // These take the number of an input that is a handle, and see the writes of earlier nodes.
  // The type is absent while the variable is uninitialised.
  virtual std::optional<TensorType> VariableType(int input) = 0;
  virtual absl::StatusOr<Array> Read(int input, DType dtype) = 0;
  virtual void Write(int input, const Array& value) = 0;

  // Runs `function` at every step, in order with the other effects.
  virtual std::vector<Array> RunOnHost(HostFunction function, std::vector<Array> inputs,
                                       std::vector<TensorType> outputs) = 0;
  // An object that belongs to this node in this session, and is shared by all its plans.
  virtual std::shared_ptr<Object> State(absl::FunctionRef<std::shared_ptr<Object>()> create) = 0;
};

}  // namespace tensorweir
