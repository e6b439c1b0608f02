// Splits the rows of a batch among the ranks.
#pragma once

#include <algorithm>
#include <span>

#include "core/ops/collective/group.h"

namespace tensorweir {

// A Shard is one rank's part of a batch. The batch has at least a row for each rank, or is empty
// for a plain run.
struct Shard {
  Shard(std::span<const int64_t> batch, const Group::Place& place) : share(1.0 / place.size) {
    if (batch.empty()) return;
    const size_t rank = place.rank;
    const size_t least = batch.size() / place.size;
    const size_t spare = batch.size() % place.size;
    const size_t count = least + (rank < spare ? 1 : 0);
    rows = batch.subspan(rank * least + std::min(rank, spare), count);
    share = static_cast<double>(count) / static_cast<double>(batch.size());
  }

  // Scales means over the shard's rows, so that their sums over all ranks are the batch's means.
  void Weigh(std::span<double> means) const {
    for (double& mean : means) mean *= share;
  }

  std::span<const int64_t> rows;
  double share;
};

}  // namespace tensorweir
