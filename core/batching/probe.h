// Shape inference for a trial size of batch, which the analyses of batching and of row scaling
// share.
#pragma once

#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/graph/node.h"
#include "core/tensor/value.h"

namespace tensorweir {

// Computes the outputs of a node without effects.
using NodeEvaluator =
    absl::FunctionRef<absl::Status(const Node&, std::span<Value> inputs, std::span<Value> outputs)>;

// Returns whether the tensor is small enough to be a shape, and of a type that shapes have.
bool IsFewIntegers(const TensorInfo& info);

// Infers a node's outputs, with the values of those that may go into shapes.
absl::StatusOr<std::vector<TensorInfo>> InferWithSizes(const Node& node,
                                                       std::span<const TensorInfo* const> inputs,
                                                       NodeEvaluator evaluate);

// Describes the output of a node that names a variable which holds `type`.
TensorInfo InfoOfVariable(const Node& node, const TensorType& type);

}  // namespace tensorweir
