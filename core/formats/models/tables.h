// The lookup tables that a graph declares: what they are called in files, and what nodes do to
// them.
#pragma once

#include "core/graph/builder.h"
#include "core/graph/subgraph.h"

namespace tensorweir {

// As TensorFlow has it, a checkpoint holds a table under its key with each of these after it.
inline constexpr std::string_view kKeysSuffix = "-keys";
inline constexpr std::string_view kValuesSuffix = "-values";

bool NamesTable(const Node& node);

// `nodes`, and then those of the functions that they call.
std::vector<const Node*> WithCallees(const Graph& graph, std::vector<const Node*> nodes);

struct DeclaredTable {
  // The nodes that name it, in the graph and then in functions.
  std::vector<const Node*> handles;
  // "NODE" or "FUNCTION:NODE" if it belongs to that one node, and empty if to its container.
  std::string owner;
  // Its name in its container, or else one that it could have there.
  std::string shared_name;
  // No other table has it. It is the one that the graph's own saver uses, if there is such.
  std::string key;
  bool has_saver = false;
};
// Those of the graph's nodes, and of the functions that they call.
std::vector<DeclaredTable> DeclaredTables(const Graph& graph);

// The handles of the tables that some nodes may fill, or remove entries from. To restore a
// checkpoint does not count.
struct TableUses {
  NodeSet filled;
  NodeSet shrunk;
  NodeSet changed;  // In any way.
};
TableUses UsesOfTables(const Graph& graph, std::vector<const Node*> nodes);

// Makes the attributes of a handle name the table in its container, for TensorFlow's loaders too.
void ShareTable(const std::string& shared_name, NamedAttrs& attrs);
// Adds one more handle, to a graph whose others have been through ShareTable.
Expr AddHandle(GraphBuilder& builder, const DeclaredTable& table);

}  // namespace tensorweir
