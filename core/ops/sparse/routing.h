// Helpers for the ops that only move values: they work out positions, and never look at a value.
#pragma once

#include <span>

#include "core/ops/support/op.h"

namespace tensorweir {

// Makes an output the rows of `values` at these positions. A negative position takes `fallback`,
// which has the elements of one row, or zeros if that is null.
absl::Status SetRows(HostCall& call, const Tensor& values, std::span<const int64_t> positions,
                     int output, const Tensor& fallback = {});

// Returns a shape rule that gives each argument's outputs a rank, in the order of the signature.
OpDef::ShapeRule OfRanks(Dims ranks);

// Returns the gradient rule of an op that copies elements from the arguments named `inputs` to
// those named `outputs`. The rule runs the op again on the elements' numbers, to see where each
// went.
OpDef::GradientRule Routed(std::vector<std::string> inputs, std::vector<std::string> outputs);

}  // namespace tensorweir
