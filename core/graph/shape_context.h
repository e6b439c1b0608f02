// Shape inference: the interface of an op's shape rule, and the function that runs one.
#pragma once

#include <span>
#include <vector>

#include "core/graph/node.h"

namespace tensorweir {

// Holds what a shape rule sees and sets. Outputs begin with the right dtype and an unknown shape.
class ShapeContext {
 public:
  ShapeContext(const Node& node, std::span<const TensorInfo* const> inputs,
               std::span<TensorInfo> outputs)
      : node_(node), inputs_(inputs), outputs_(outputs) {}

  const Node& node() const { return node_; }
  template <typename T>
  const T& attr(std::string_view name) const {
    return node_.attr<T>(name);
  }

  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  const TensorInfo& input(int i) const { return *inputs_[i]; }
  const PartialShape& shape(int i) const { return inputs_[i]->shape; }
  // Returns an input's value, or null if it is not known. That of an input declared `const` is
  // always known before lowering.
  const Tensor* constant(int i) const {
    return inputs_[i]->constant ? &inputs_[i]->constant : nullptr;
  }

  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  TensorInfo& output(int i) { return outputs_[i]; }
  // Returns OK, so that a rule can end with it.
  absl::Status SetShape(PartialShape shape, int output = 0) {
    outputs_[output].shape = std::move(shape);
    return absl::OkStatus();
  }

  // Returns an error that reads "input 'NAME' has shape [...], but must NEED".
  absl::Status BadShape(int i, std::string_view need) const;
  // These pass if the rank is unknown.
  absl::Status RequireRank(int i, int rank) const;
  absl::Status RequireRankAtLeast(int i, int rank) const;
  absl::Status RequireRankAtMost(int i, int rank) const;

 private:
  const Node& node_;
  std::span<const TensorInfo* const> inputs_;
  std::span<TensorInfo> outputs_;
};

// Runs the node's shape rule on `inputs`, and checks the shapes that it gives against the limits.
absl::StatusOr<std::vector<TensorInfo>> InferOutputs(const Node& node,
                                                     std::span<const TensorInfo* const> inputs);

}  // namespace tensorweir
