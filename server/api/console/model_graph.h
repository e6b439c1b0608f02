// Lists the nodes between a signature's inputs and its outputs, for the console to draw.
#pragma once

#include <string>

#include "core/graph/graph.h"
#include "server/models/models.h"

namespace tensorweir::console {

// Returns {"nodes": [{"name", "op", "type", "weight", "inputs"}]}, where `inputs` are the positions
// of earlier nodes, and `weight` names a variable that the node reads. Calls of functions are
// inlined. A node that depends on no input's values is left out. The signature's keys are nodes
// too, with the ops "Input" and "Output".
absl::StatusOr<std::string> SignatureGraphJson(const Graph& graph,
                                               const compat::SignatureDef& signature);

}  // namespace tensorweir::console
