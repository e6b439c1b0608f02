// Finds and copies a session's lookup tables, for saving, restoring and exporting.
#pragma once

#include "core/formats/checkpoints/checkpoint.h"
#include "core/formats/models/tables.h"
#include "core/ops/host/lookup_table.h"
#include "core/runtime/session.h"

namespace tensorweir {

struct SessionTable : DeclaredTable {
  // Returns whether one of the table's handles is among `nodes`.
  bool IsIn(const NodeSet& nodes) const;
  // Returns the table's name in quotes, for messages.
  std::string Title() const { return Quote(shared_name); }

  std::shared_ptr<LookupTable> entries;
};

// Returns all the tables that the graph declares, and creates those that no run has used yet.
std::vector<SessionTable> TablesOf(Session& session);
// Returns only the tables that have a handle among `nodes`, or in the functions that they call.
std::vector<SessionTable> TablesOf(Session& session, std::vector<const Node*> nodes);

// Adds the tables' keys and values, under the names that they have in a checkpoint.
absl::Status AddEntries(std::span<const SessionTable> tables, NamedTensors& tensors);

// Gives `to` the entries that tables of another session have now. `to` has a copy of their nodes,
// and no other thread can see it yet.
absl::Status CopyTables(std::span<const SessionTable> tables, Session& to);

}  // namespace tensorweir
