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

struct DeclaredTable {
  // These nodes name the table. Those of the graph come before those of functions.
  std::vector<const Node*> handles;
  // The owner is "NODE" or "FUNCTION:NODE" if the table belongs to that one node, and empty if it
  // belongs to its container.
  std::string owner;
  // This is the table's name in its container, or else one that it could have there.
  std::string shared_name;
  // The key in a checkpoint is unique. It is the one that the graph's own saver uses, if there is
  // one.
  std::string key;
  bool has_saver = false;
};
// Returns the tables of the graph's nodes, and of the functions that they call.
std::vector<DeclaredTable> DeclaredTables(const Graph& graph);

// Holds the handles of the tables that some nodes may fill, or remove entries from. Restoring a
// checkpoint does not count.
struct TableUses {
  NodeSet filled;
  NodeSet shrunk;
  NodeSet changed;  // These may be filled, shrunk or inserted into.
};
TableUses UsesOfTables(const Graph& graph, std::vector<const Node*> nodes);

// Makes the attributes of a handle name the table in its container, for TensorFlow's loaders too.
void ShareTable(const std::string& shared_name, NamedAttrs& attrs);
// Adds one more handle, to a graph whose others have been through ShareTable.
Expr AddHandle(GraphBuilder& builder, const DeclaredTable& table);

}  // namespace tensorweir
