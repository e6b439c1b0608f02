// The batching rules, and the predicates for BatchingRule::is_rowwise, that several ops share.
#pragma once

#include <algorithm>

#include "core/graph/batching_rule.h"
#include "core/graph/node.h"

namespace tensorweir {

// Accepts any batched inputs. This suits elementwise ops, and those that cannot mix rows without it
// showing in their shapes: a sum over the batch has no first axis in proportion to it, and a
// transposed batch has another axis that varies.
inline bool AnyInputsBatched(const BatchingContext&) { return true; }

// Accepts a node if no input but the first is batched.
inline bool OnlyFirstBatched(const BatchingContext& c) {
  return std::ranges::count(c.dependences.subspan(1), BatchDependence::kRows) == 0;
}

// Accepts a node that works along the last axis of its first input, unless that is the batch axis.
inline bool LastAxisIsNotBatch(const BatchingContext& c) {
  return OnlyFirstBatched(c) && c.inputs[0]->shape.rank() > 1;
}

// Accepts a node that works along the axes in its second input, unless one is the batch axis.
inline bool ListedAxesAreNotBatch(const BatchingContext& c) {
  return OnlyFirstBatched(c) && c.inputs[1]->constant &&
         std::ranges::none_of(c.inputs[1]->constant.ToInts(), [&](int64_t axis) {
           return axis == 0 || axis == -c.inputs[0]->shape.rank();
         });
}

inline constexpr BatchingRule kAnyInputs = {AnyInputsBatched};
inline constexpr BatchingRule kFirstInput = {OnlyFirstBatched};

}  // namespace tensorweir
