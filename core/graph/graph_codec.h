// Graphs to and from GraphDef.
#pragma once

#include "core/graph/graph.h"
#include "tensorweir/v1/graph.pb.h"

namespace tensorweir {

// Adds all the nodes of `def`, which may come in any order, or none of them. A function whose name
// the graph has already is skipped, since TensorFlow sends its whole library each time.
absl::Status ImportGraph(v1::GraphDef def, Unsupported unsupported, Graph& graph);

absl::Status ExportGraph(const Graph& graph, v1::GraphDef& def);

}  // namespace tensorweir
