// Writes graphs as DOT and GraphML. Scopes are nested groups, a client's nodes are green and the
// server's pale yellow, and an edge has its type and shape.
#pragma once

#include <string>
#include <vector>

#include "core/graph/node.h"

namespace tensorweir {

struct Drawing {
  std::vector<const Node*> nodes;  // They read only each other.
  absl::flat_hash_map<const Node*, std::string> values;
};

std::string DrawDot(const Drawing& drawing);
// The result has the shapes and groups of yEd.
std::string DrawGraphMl(const Drawing& drawing);

}  // namespace tensorweir
