// Converts graphs to and from GraphDef.
#pragma once

#include "core/graph/graph.h"
#include "tensorweir/v1/graph.pb.h"

namespace tensorweir {

// ExtendGraphRequest explains these options.
struct ImportOptions {
  std::string prefix;
  std::vector<std::pair<std::string, std::string>> input_map;
  std::vector<std::pair<std::string, std::string>>
      memberships;  // Each pair names a collection, and a node to add to it.
};

// Adds all the nodes and functions of `def`, which may come in any order, or none of them.
absl::Status ImportGraph(v1::GraphDef def, Unsupported unsupported, Graph& graph,
                         const ImportOptions& options = {});

absl::Status ExportGraph(const Graph& graph, v1::GraphDef& def);

}  // namespace tensorweir
