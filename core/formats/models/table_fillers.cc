#include "core/formats/models/table_fillers.h"

#include "core/formats/models/graph_file.h"

namespace tensorweir {
namespace {

constexpr char kScope[] = "fill_tables";

// The nodes of the graph itself that name a table, or call a function that does.
absl::flat_hash_set<std::string> UsersOfTables(const Graph& graph) {
  const auto names_table = [](const Node* node) { return NamesTable(*node); };
  std::map<std::vector<std::string_view>, bool> by_callees;
  absl::flat_hash_set<std::string> users;
  for (const Node* node : graph.nodes()) {
    const auto [calls, is_new] = by_callees.try_emplace(node->callees(), false);
    if (is_new && !calls->first.empty())
      calls->second = std::ranges::any_of(WithCallees(graph, {node}), names_table);
    if (NamesTable(*node) || calls->second) users.insert(node->name);
  }
  return users;
}

Expr Fill(const Expr& handle, const DeclaredTable& table, const NamedTensors& tensors) {
  const auto constant = [&](std::string_view suffix) {
    return handle.builder->Constant(tensors.at(absl::StrCat(table.key, suffix)));
  };
  return Op("LookupTableImportV2", {handle, constant(kKeysSuffix), constant(kValuesSuffix)});
}

}  // namespace

absl::StatusOr<std::string> FillTablesAfter(Graph& part, std::string_view first,
                                            std::span<const DeclaredTable> tables,
                                            const NamedTensors& tensors) {
  ASSIGN_OR_RETURN(const Node* start, part.FindTarget(first));
  GraphEdit edit(part);
  GraphBuilder b(edit, kScope);
  b.RunAfter({start});
  std::vector<Expr> fills;
  for (const DeclaredTable& table : tables)
    fills.push_back(Fill(AddHandle(b, table), table, tensors));
  const Node* all = b.Group("all", fills);
  RETURN_IF_ERROR(b.status());
  edit.Commit();
  return all->name;
}

absl::Status ExportWithTables(Graph& part, std::span<const DeclaredTable> tables,
                              const NamedTensors& tensors, v1::GraphDef& def) {
  if (tables.empty()) return ExportUsedGraph(part, def);
  const absl::flat_hash_set<std::string> users = UsersOfTables(part);
  GraphEdit edit(part);
  GraphBuilder b(edit, kScope);
  std::vector<Expr> ends;
  for (const DeclaredTable& table : tables) {
    const Expr handle = AddHandle(b, table);
    const Expr is_empty =
        Op("Equal", {Op("LookupTableSizeV2", {handle}), b.Scalar(DType::kInt64, 0)});
    const Expr branch = Op("Switch", {is_empty, is_empty});
    const Expr taken = Op("Identity", {branch.output(1)});
    b.RunAfter({taken.edge.node});
    b.RunAfter({Fill(handle, table, tensors).edge.node});
    const Expr filled = Op("Identity", {taken});
    b.RunAfter({});
    ends.push_back(Op("Merge", {branch, filled}));
  }
  const Node* all = b.Group("all", ends);
  RETURN_IF_ERROR(b.status());
  edit.Commit();
  RETURN_IF_ERROR(ExportUsedGraph(part, def));
  for (v1::NodeDef& node : *def.mutable_node()) {
    if (users.contains(node.name())) node.add_input("^" + all->name);
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
