// Ordering the nodes of an ONNX graph. The standard wants them sorted, but edited files often are
// not, and other runtimes take those.
#pragma once

#include <vector>

#include "core/formats/onnx/definitions.h"

namespace tensorweir::onnx_import {

// Returns the nodes so that each follows those whose outputs it or its subgraphs read. Nodes that
// are in order already stay so. In a cycle, some node comes before one of its inputs.
std::vector<const onnx::NodeProto*> TopologicalOrder(const NodeProtos& nodes);

}  // namespace tensorweir::onnx_import
