// A session's lookup tables, as those that save, restore, export or copy it need them.
#pragma once

#include "core/formats/checkpoints/checkpoint.h"
#include "core/formats/models/tables.h"
#include "core/ops/host/lookup_table.h"
#include "core/runtime/session.h"

namespace tensorweir {

struct SessionTable : DeclaredTable {
  // Whether one of its handles is among `nodes`.
  bool IsIn(const NodeSet& nodes) const;
  // What messages call it, in quotes.
  std::string Title() const { return Quote(shared_name); }

  std::shared_ptr<LookupTable> entries;
};

// Those that have not been used yet are made.
std::vector<SessionTable> TablesOf(Session& session);
// Only those that have a handle among `nodes`, or in the functions that they call.
std::vector<SessionTable> TablesOf(Session& session, std::vector<const Node*> nodes);

// Adds the tables' keys and values, under the names that they have in a checkpoint.
absl::Status AddEntries(std::span<const SessionTable> tables, NamedTensors& tensors);

// Gives `to` the entries that tables of another session have now. It has a copy of their nodes,
// and no other thread can see it yet.
absl::Status CopyTables(std::span<const SessionTable> tables, Session& to);

}  // namespace tensorweir
