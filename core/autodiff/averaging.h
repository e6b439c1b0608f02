// Averages the gradients of a data-parallel step over the ranks, with bucketed all-reduces.
#pragma once

#include "core/autodiff/optimizers.h"

namespace tensorweir {

// Replaces each gradient with its mean over the ranks, each of which counts by its share of the
// batch. Gradients are sent in buckets as soon as they are computed, while the backward pass goes
// on.
void AverageOverRanks(GraphBuilder& builder, std::span<VariableUpdate> updates);

}  // namespace tensorweir
