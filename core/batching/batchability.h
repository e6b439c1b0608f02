// Proves that requests can be joined into one batch without changing their results.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/compiler/ir/environment.h"

namespace tensorweir {

// Describes a request in which row i of each result depends on item i of the feeds alone, and which
// changes nothing and draws no random numbers.
struct Batchability {
  // This has each result's number of rows for one item, or zero if it does not depend on the batch.
  std::vector<int64_t> rows_per_item;
  std::vector<PartialShape> shapes;  // This has each result's shape for one item.
  // The proof is for variables of these types.
  std::vector<std::pair<std::shared_ptr<Variable>, TensorType>> variables;

  bool StillHolds() const;
};

// Proves that the region can run a batch of just so many `items`, which must be two or more.
// `feeds` are the types of the region's arguments. The first size of each is ignored, and scalars
// are not a part of the batch. The error names the first node for which there is no proof.
absl::StatusOr<Batchability> ProveBatchable(const Region& region, std::span<const TensorType> feeds,
                                            int64_t items, const Environment& environment);

}  // namespace tensorweir
