#pragma once

#include "absl/container/flat_hash_set.h"
#include "core/compiler/region.h"

namespace tensorweir {

// Optimizers add up a sparse gradient's repeated rows with Unique and UnsortedSegmentSum, after
// which no shape is known until the run. These are the Unique nodes that serve only such an update.
//
// Each may keep its input as it is, and send every row to the first with the same index. The rows
// that are left are zeros, which change nothing, and all shapes stay known.
absl::flat_hash_set<const Node*> FindLooseUniques(const Region& region);

}  // namespace tensorweir
