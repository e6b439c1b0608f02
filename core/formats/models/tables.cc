#include "core/formats/models/tables.h"

#include "absl/strings/strip.h"
#include "core/graph/variables.h"

namespace tensorweir {
namespace {

using Nodes = std::vector<const Node*>;
using Sources = absl::flat_hash_map<const Node*, Nodes>;

// Returns, for each of `nodes` that gives a handle, the nodes that it may have it from.
Sources SourcesOfHandles(const Graph& graph, const Nodes& nodes) {
  Sources sources;
  for (const Node* node : nodes) {
    if (node->op == nullptr) continue;
    for (const Edge& input : node->inputs) {
      if (input.info().dtype == DType::kResource) sources[node].push_back(input.node);
    }
    for (std::string_view name : node->callees()) {
      const Function* function = graph.FindFunction(name);
      if (function == nullptr || function->arguments.size() > node->inputs.size()) continue;
      const auto given = std::span(node->inputs).last(function->arguments.size());
      for (size_t i = 0; i < given.size(); ++i) {
        if (given[i].info().dtype == DType::kResource)
          sources[function->arguments[i].node].push_back(given[i].node);
      }
      for (const Edge& result : function->results) {
        if (result.info().dtype == DType::kResource) sources[node].push_back(result.node);
      }
    }
  }
  return sources;
}

// Adds all that `handle` may come from. What `seen` has already is not followed again.
void Trace(
    const Sources& sources, const Node* handle, NodeSet& seen,
    absl::FunctionRef<void(const Node*)> visit = [](const Node*) {}) {
  for (Nodes open = {handle}; !open.empty();) {
    const Node* node = open.back();
    open.pop_back();
    if (!seen.insert(node).second) continue;
    visit(node);
    if (const auto found = sources.find(node); found != sources.end())
      open.insert(open.end(), found->second.begin(), found->second.end());
  }
}

bool Is(const Node& node, std::string_view op) { return node.op != nullptr && node.op->name == op; }

// Returns the key of the table that `node` restores from a checkpoint, or "" if it does something
// else.
std::string RestoredKey(const Node& node) {
  if (!Is(node, "LookupTableImportV2")) return "";
  Edge keys = node.inputs[1];
  while (Is(*keys.node, "Identity")) keys = keys.node->inputs[0];
  if (!Is(*keys.node, "RestoreV2") || !Is(*keys.node->inputs[1].node, "Const")) return "";
  const Tensor& names = keys.node->inputs[1].node->attr<Literal>("value").listed;
  if (names.dtype() != DType::kString || keys.port >= names.size()) return "";
  std::string_view key = names.elements<std::string>()[keys.port];
  return std::string(absl::ConsumeSuffix(&key, kKeysSuffix) ? key : "");
}

absl::flat_hash_map<const Node*, std::string> KeysOfSavers(const Graph& graph, const Nodes& nodes) {
  const Sources sources = SourcesOfHandles(graph, nodes);
  absl::flat_hash_map<const Node*, std::string> keys;
  NodeSet seen;
  for (const Node* node : nodes) {
    if (const std::string key = RestoredKey(*node); !key.empty())
      Trace(sources, node->inputs[0].node, seen, [&](const Node* handle) { keys[handle] = key; });
  }
  return keys;
}

class UniqueNames {
 public:
  void Reserve(const std::string& name) { suffixes_.try_emplace(name, 0); }
  bool Has(const std::string& name) const { return suffixes_.contains(name); }
  std::string Take(const std::string& base) {
    std::string name = base;
    while (Has(name)) name = absl::StrCat(base, "_", ++suffixes_[base]);
    Reserve(name);
    return name;
  }

 private:
  absl::flat_hash_map<std::string, int64_t> suffixes_;
};

std::string_view ContainerOf(const Node& handle) {
  const std::string_view container = handle.attr<std::string>("container");
  return container == "localhost" ? "" : container;
}

void ChooseKeys(const absl::flat_hash_map<const Node*, std::string>& of_savers,
                std::vector<DeclaredTable>& tables) {
  UniqueNames keys;
  for (DeclaredTable& table : tables) {
    for (const Node* handle : table.handles) {
      const auto found = of_savers.find(handle);
      if (table.has_saver || found == of_savers.end() || keys.Has(found->second)) continue;
      table.key = keys.Take(found->second);
      table.has_saver = true;
    }
  }
  for (DeclaredTable& table : tables) {
    const std::string_view container = ContainerOf(*table.handles[0]);
    if (table.key.empty())
      table.key =
          keys.Take(absl::StrCat(container, container.empty() ? "" : "/", table.shared_name));
  }
}

}  // namespace

bool NamesTable(const Node& node) {
  return node.op != nullptr && node.import_error.ok() &&
         absl::StrContains(node.op->name, "HashTable");
}

std::vector<DeclaredTable> DeclaredTables(const Graph& graph) {
  std::vector<DeclaredTable> tables;
  std::map<std::pair<std::string_view, std::string_view>, size_t> by_name;
  UniqueNames names;
  const auto add = [&](const Node* node, std::string_view function) {
    if (!NamesTable(*node)) return;
    if (!node->attr<bool>("use_node_name_sharing") &&
        node->attr<std::string>("shared_name").empty()) {
      // TensorFlow's functions start with '_', which a shared name must not.
      tables.push_back({{node},
                        absl::StrCat(function, function.empty() ? "" : ":", node->name),
                        absl::StrCat(node->name, function.empty() ? "" : "@", function)});
      return;
    }
    const auto [entry, is_new] =
        by_name.try_emplace({ContainerOf(*node), StoredName(*node)}, tables.size());
    if (is_new) tables.push_back({.shared_name = StoredName(*node)});
    tables[entry->second].handles.push_back(node);
    names.Reserve(StoredName(*node));
  };
  Nodes nodes = graph.nodes();
  for (const Node* node : nodes) add(node, "");
  for (const Function* function : CalledFunctions(graph, nodes)) {
    for (const Node* node : function->body.nodes()) add(nodes.emplace_back(node), function->name);
  }
  for (DeclaredTable& table : tables) {
    if (!table.owner.empty()) table.shared_name = names.Take(table.shared_name);
  }
  if (!tables.empty()) ChooseKeys(KeysOfSavers(graph, nodes), tables);
  return tables;
}

TableUses UsesOfTables(const Graph& graph, Nodes nodes) {
  nodes = WithCallees(graph, std::move(nodes));
  const Sources sources = SourcesOfHandles(graph, nodes);
  TableUses uses;
  for (const Node* node : nodes) {
    const bool fills = Is(*node, "InitializeTableV2") ||
                       Is(*node, "InitializeTableFromTextFileV2") ||
                       (Is(*node, "LookupTableImportV2") && RestoredKey(*node).empty());
    const bool shrinks = Is(*node, "LookupTableRemoveV2");
    if (fills) Trace(sources, node->inputs[0].node, uses.filled);
    if (shrinks) Trace(sources, node->inputs[0].node, uses.shrunk);
    if (fills || shrinks || Is(*node, "LookupTableInsertV2"))
      Trace(sources, node->inputs[0].node, uses.changed);
  }
  return uses;
}

void ShareTable(const std::string& shared_name, NamedAttrs& attrs) {
  for (auto& [name, attr] : attrs) {
    if (name == "shared_name") attr = shared_name;
    // Without this, tf.saved_model.load gives each node a table of its own.
    if (name == "use_node_name_sharing") attr = true;
  }
}

Expr AddHandle(GraphBuilder& builder, const DeclaredTable& table) {
  NamedAttrs attrs = table.handles[0]->named_attrs();
  ShareTable(table.shared_name, attrs);
  return builder.Op(table.handles[0]->op->name, {}, std::move(attrs));
}

}  // namespace tensorweir
