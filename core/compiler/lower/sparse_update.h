// The sparse-update rewrite, which keeps the shapes of an optimizer's sparse step known.
#pragma once

#include "absl/container/flat_hash_set.h"
#include "core/compiler/ir/region.h"

namespace tensorweir {

// Optimizers add up a sparse gradient's repeated rows with Unique and UnsortedSegmentSum, after
// which no shape is known until the run. This returns the Unique nodes that serve only such an
// update.
//
// Each may keep its input as it is, and send every row to the first with the same index. The rows
// that are left are zeros, which change nothing, and all shapes stay known.
//
// The lowering of a SparseApply op adds up repeated rows itself. So where those are the only
// updates and take the sums as they are, the set has the UnsortedSegmentSum nodes too, which may
// pass their rows on. Other cases cost a CPU more than shapes that vary do, and `only_without_sums`
// leaves them out.
absl::flat_hash_set<const Node*> FindSparseUpdateRewrites(const Region& region,
                                                          bool only_without_sums);

// Returns whether the node is a SparseApply op that must take a step for each repeat of an index,
// so that its lowering cannot take all the rows at once. The server's own optimizers always mean
// the sum.
bool MayRepeatRows(const Node& node);

}  // namespace tensorweir
