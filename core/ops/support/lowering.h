// The interface of an op's lowering, which expresses a node in primitives.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/graph/node.h"
#include "core/ops/support/array.h"
#include "core/ops/support/host_call.h"

namespace tensorweir {

class Files;
class SessionState;

// Describes a function of the graph's library, and what calling it may do.
struct Callee {
  std::shared_ptr<const Region> region;
  bool reads = false;  // It reads variables, directly or through other functions.
  bool writes = false;
  // This says of each result whether it is the argument of that number, unchanged.
  std::vector<bool> returns_argument;
};

// Holds what an op's lowering sees and sets. The shape rule has accepted the inputs, whose shapes
// are all known, unless the op calls functions.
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
  // Returns an input that is a tensor.
  virtual Array input(int i) const = 0;
  // Returns the value of an input declared `const`.
  virtual const Tensor& constant(int i) const = 0;
  // Returns the value of any input that is a small constant.
  virtual std::optional<Tensor> TryConstant(int i) = 0;
  // Returns what the shape rule said of an output.
  virtual const TensorInfo& inferred(int output) const = 0;
  const Dims& output_shape(int output = 0) const { return inferred(output).shape.dims(); }
  // Returns OK, so that a lowering can end with it.
  virtual absl::Status Set(Array value, int output = 0) = 0;

  // Makes an output whatever an input is.
  virtual absl::Status Forward(int input, int output = 0) = 0;

  // Makes the output the variable that the node names, which is created if need be.
  virtual absl::Status SetVariable() = 0;
  // These take the number of an input that is a handle or a reference, and see the writes of
  // earlier nodes. The type is absent while the variable is uninitialised.
  virtual std::optional<TensorType> VariableType(int input) = 0;
  virtual absl::StatusOr<Array> Read(int input, DType dtype) = 0;
  virtual void Write(int input, const Array& value) = 0;

  virtual void Uninitialize(int input) = 0;

  // Makes the whole node a call of `function`, with all its inputs and outputs. Inputs of the types
  // that it `reads` are on the host. It only passes the others on, and they may be on any device.
  // If it may take longer than the size of its inputs suggests, `steps` estimates its work, in
  // steps of a few nanoseconds. That keeps it off the polling thread and out of constant folding.
  virtual absl::Status Compute(HostFunction function, DTypeSet reads = kTensorTypes,
                               double steps = 0) = 0;
  // Acts like Compute, for a function that only moves tensors into, out of and between lists or
  // optionals. If these are short it runs now, on stand-ins for the inputs that `element_dtype` or
  // `Toutput_types` types, and leaves no step. It may touch those only through the HostCall.
  virtual absl::Status Rearrange(HostFunction function) = 0;
  static constexpr int64_t kMaxKnownItems = 256;
  // Finds a function, and checks it against the node's outputs, and its inputs from `first_input`
  // on.
  virtual absl::StatusOr<Callee> FindFunction(const FunctionRef& function, int first_input,
                                              bool same_results = true) = 0;
  // Makes the node a call of a function that FindFunction returned.
  virtual absl::Status Call(const Callee& callee, int first_input) = 0;

  // Unrolls a loop: makes the node a few calls of `body`, if the constants among its inputs settle
  // how many.
  virtual absl::StatusOr<bool> Unroll(const Callee& condition, const Callee& body) = 0;

  // Runs `function` at every step, in order with the other effects.
  virtual std::vector<Array> RunOnHost(HostFunction function, std::vector<Array> inputs,
                                       std::vector<TensorType> outputs) = 0;
  // Returns the object that belongs to this node in this session, and is shared by all its plans.
  virtual std::shared_ptr<Object> State(absl::FunctionRef<std::shared_ptr<Object>()> create) = 0;
  // Returns the object that the node's `container` and `shared_name` name, which other nodes may
  // name too.
  virtual std::shared_ptr<Object> Shared(absl::FunctionRef<std::shared_ptr<Object>()> create) = 0;
  // Returns the files that the session may read and write. They outlive the plan.
  virtual const Files& files() const = 0;
  // Returns all that the session keeps between runs. It outlives the plan too.
  virtual SessionState& session_state() const = 0;
};

}  // namespace tensorweir
