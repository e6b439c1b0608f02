#pragma once

#include <algorithm>
#include <span>

#include "core/ops/collective/group.h"

namespace tensorweir {

// A rank's part of a batch. One that gets no row repeats the first, with a share of zero, since few
// graphs can take an empty batch.
struct Shard {
  Shard(std::span<const int64_t> batch, const Group::Place& place) : share(1.0 / place.size) {
    if (batch.empty()) return;
    const size_t rank = place.rank;
    const size_t least = batch.size() / place.size;
    const size_t spare = batch.size() % place.size;
    const size_t count = least + (rank < spare ? 1 : 0);
    rows = count == 0 ? batch.first(1) : batch.subspan(rank * least + std::min(rank, spare), count);
    share = static_cast<double>(count) / static_cast<double>(batch.size());
  }

  // Turns means over its rows into its terms of those over the batch.
  void Weigh(std::span<double> means) const {
    for (double& mean : means) mean = share == 0 ? 0 : mean * share;
  }

  std::span<const int64_t> rows;
  double share;
};

}  // namespace tensorweir
