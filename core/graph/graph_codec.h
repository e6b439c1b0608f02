// Graphs to and from GraphDef.
#pragma once

#include "core/graph/graph.h"
#include "tensorweir/v1/graph.pb.h"

namespace tensorweir {

// What to do with a node whose op or element type this server lacks.
enum class Unsupported : uint8_t { kRefuse, kFailWhenRun };

// Adds all the nodes of `def`, which may come in any order, or none of them.
absl::Status ImportGraph(v1::GraphDef def, Unsupported unsupported, Graph& graph);

absl::Status ExportGraph(const Graph& graph, v1::GraphDef& def);

}  // namespace tensorweir
