// Copies the part of a graph that some outputs need (pruning), and can turn its variables into
// constants (freezing).
#pragma once

#include "core/formats/checkpoints/checkpoint.h"
#include "core/formats/models/tables.h"

namespace tensorweir {

// Returns the nodes that `roots` need if `inputs` are fed, in order of id.
std::vector<const Node*> NeededFor(std::span<const Node* const> roots,
                                   std::span<const Edge> inputs);

// Copies the result of NeededFor, under the same names, to an empty graph, which `graph` must
// outlive. `inputs` become placeholders. With `frozen`, which has the variables' values by
// StoredName, those become constants, and no node may write one. The handles of `tables` go through
// ShareTable.
absl::Status Extract(const Graph& graph, std::span<const Node* const> nodes,
                     std::span<const Edge> inputs, const NamedTensors* frozen, Graph& part,
                     std::span<const DeclaredTable> tables = {});

}  // namespace tensorweir
