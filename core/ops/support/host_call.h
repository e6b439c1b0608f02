// The interface of a host function: an op's own code, for what no primitive expresses.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/graph/node.h"
#include "core/ops/support/host_tensor.h"
#include "core/tensor/value.h"

namespace tensorweir {

// A Region lists nodes in the order in which they run: a function's body, or a loop's.
struct Region;

// Holds what a host function sees and sets, at run time. The function owns its inputs, and may move
// from them.
class HostCall {
 public:
  HostCall(const Node& node, std::span<Value> inputs, std::span<Value> outputs)
      : node(node), inputs(inputs), outputs(outputs) {}
  virtual ~HostCall() = default;

  template <typename T>
  const T& attr(std::string_view name) const {
    return node.attr<T>(name);
  }
  const Tensor& tensor(int input) const { return inputs[input].tensor; }
  // Returns the value of an input that is an integer scalar.
  int64_t integer(int input) const { return tensor(input).ToInts()[0]; }
  // Returns an integer input that no shape rule has checked, or an error unless it has one element.
  absl::StatusOr<int64_t> CheckedInteger(int input) const {
    if (tensor(input).size() == 1) return integer(input);
    return InvalidArgument("input '", node.input_arg(input).name, "' is ", tensor(input).type(),
                           ", but must be a scalar");
  }

  // Returns OK, so that a function can end with it.
  absl::Status Set(Tensor tensor, int output = 0) {
    outputs[output] = {std::move(tensor)};
    return absl::OkStatus();
  }
  // Makes an output of its declared type, for the caller to fill.
  absl::StatusOr<Tensor> Allocate(Dims shape, int output = 0) {
    ASSIGN_OR_RETURN(outputs[output].tensor,
                     Tensor::Allocate({node.outputs[output].dtype, std::move(shape)}));
    return outputs[output].tensor;
  }

  // These are all that ops on lists do with the elements of tensors, which may be on a device. The
  // compiler has versions of its own: see Lowering::Rearrange.
  virtual absl::StatusOr<Tensor> MakeZeros(TensorType type) { return Zeros(std::move(type)); }
  virtual absl::StatusOr<Tensor> Add(const Tensor& a, const Tensor& b) {
    ASSIGN_OR_RETURN(const Tensor left, a.In(nullptr));
    ASSIGN_OR_RETURN(const Tensor right, b.In(nullptr));
    return AddTensors(left, right);
  }
  virtual absl::StatusOr<Tensor> RowOf(const Tensor& whole, int64_t index) {
    ASSIGN_OR_RETURN(const Tensor rows, whole.In(nullptr));
    return Row(rows, index);
  }
  virtual absl::StatusOr<Tensor> Join(TensorType type, std::span<const Tensor> parts) {
    std::vector<Tensor> here;
    for (const Tensor& part : parts) {
      ASSIGN_OR_RETURN(here.emplace_back(), part.In(nullptr));
    }
    return JoinElements(std::move(type), here);
  }

  // Runs a region under a plan for these arguments.
  virtual absl::StatusOr<std::vector<Value>> Run(const Region& region,
                                                 std::vector<Value> arguments) = 0;
  // Runs a function of the graph's library that was not known when the node was lowered, and checks
  // the arguments against it.
  virtual absl::StatusOr<std::vector<Value>> Call(
      const FunctionRef& function,
      std::vector<Value> /*arguments*/) {  // NOLINT(performance-unnecessary-value-param)
    return Unimplemented("function ", Quote(function.name), " can be called only during a run");
  }
  // Fails if the run should stop. Call it between the iterations of a loop. With `yield`, other
  // runs that are waiting for this one's variables may take them meanwhile.
  virtual absl::Status Pause(bool yield) = 0;

  const Node& node;
  const std::span<Value> inputs;
  const std::span<Value> outputs;
};

// A HostFunction runs on the host at each step, for what no primitive expresses.
using HostFunction = std::function<absl::Status(HostCall&)>;

}  // namespace tensorweir
