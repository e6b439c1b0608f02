#include "core/storage/tables.h"

namespace tensorweir {
namespace {

// Returns the object that a run would find for `handle`. If there is none, `fresh` becomes it.
std::shared_ptr<Object> Place(Session& session, const DeclaredTable& table, const Node& handle,
                              const std::shared_ptr<LookupTable>& fresh) {
  const auto give = [&] { return fresh; };
  if (!table.owner.empty()) return session.state().NodeState(handle, give);
  return session.state().variables().FindObject(handle.attr<std::string>("container"),
                                                table.shared_name, give);
}

}  // namespace

bool SessionTable::IsIn(const NodeSet& nodes) const {
  return std::ranges::any_of(handles, [&](const Node* handle) { return nodes.contains(handle); });
}

std::vector<SessionTable> TablesOf(Session& session) {
  std::vector<SessionTable> tables;
  for (DeclaredTable& table : DeclaredTables(session.graph())) {
    // No run can have used a table whose declaration is wrong, or whose name is something else's.
    const auto fresh = LookupTable::DeclaredBy(*table.handles[0]);
    if (!fresh.ok()) continue;
    auto entries =
        std::dynamic_pointer_cast<LookupTable>(Place(session, table, *table.handles[0], *fresh));
    if (entries != nullptr) tables.push_back({std::move(table), std::move(entries)});
  }
  return tables;
}

std::vector<SessionTable> TablesOf(Session& session, std::vector<const Node*> nodes) {
  nodes = WithCallees(session.graph(), std::move(nodes));
  std::erase_if(nodes, [](const Node* node) { return !NamesTable(*node); });
  if (nodes.empty()) return {};
  const NodeSet handles(nodes.begin(), nodes.end());
  std::vector<SessionTable> tables = TablesOf(session);
  std::erase_if(tables, [&](const SessionTable& table) { return !table.IsIn(handles); });
  return tables;
}

absl::Status AddEntries(std::span<const SessionTable> tables, NamedTensors& tensors) {
  for (const SessionTable& table : tables) {
    ASSIGN_OR_RETURN(const auto entries, table.entries->Export());
    for (const auto& [suffix, tensor] :
         {std::pair(kKeysSuffix, entries.first), {kValuesSuffix, entries.second}}) {
      const std::string key = absl::StrCat(table.key, suffix);
      if (!tensors.try_emplace(key, tensor).second)
        return InvalidArgument("table ", table.Title(), " needs the key ", Quote(key),
                               ", which a variable has");
    }
  }
  return absl::OkStatus();
}

absl::Status CopyTables(std::span<const SessionTable> tables, Session& to) {
  if (tables.empty()) return absl::OkStatus();
  const auto named = QualifiedNodes(to.graph());
  const absl::flat_hash_map<std::string, const Node*> nodes(named.begin(), named.end());
  for (const SessionTable& table : tables) {
    // One that is filled once can be shared from then on.
    std::shared_ptr<LookupTable> copy = table.entries;
    if (copy->is_mutable() || !copy->is_ready()) {
      ASSIGN_OR_RETURN(copy, table.entries->Clone());
    }
    const auto owner = nodes.find(table.owner);
    if (!table.owner.empty() && owner == nodes.end())
      return NotFound("the copy of the graph has no node ", Quote(table.owner));
    Place(to, table, table.owner.empty() ? *table.handles[0] : *owner->second, copy);
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
