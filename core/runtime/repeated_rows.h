// Runs a SparseApply op whose indices may repeat. As in TensorFlow, a row takes one step for each
// time that it is listed.
#pragma once

#include <span>

#include "absl/functional/function_ref.h"
#include "core/graph/node.h"
#include "core/tensor/value.h"

namespace tensorweir {

// Calls `apply` with the node's inputs for the first occurrence of each index, then for the second
// of those that have one, and so on. `apply` must sum the gradients of equal indices.
absl::Status ApplyByOccurrence(const Node& node, std::span<Value> inputs,
                               absl::FunctionRef<absl::Status(std::span<Value>)> apply);

}  // namespace tensorweir
