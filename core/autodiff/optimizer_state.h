// Finds the state of an earlier optimizer, so that a new step can go on from it.
#pragma once

#include <span>
#include <string_view>

#include "core/autodiff/optimizers.h"

namespace tensorweir {

// Finds the slots of the latest optimizer that is of the same kind, for the same variables, and
// under the same scope but for a suffix such as "_2". The result is empty if there is none.
SlotHandles FindEarlierSlots(const Graph& graph, std::string_view scope, const Optimizer& optimizer,
                             std::span<const VariableUpdate> updates);

}  // namespace tensorweir
