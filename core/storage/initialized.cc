#include "core/storage/initialized.h"

#include <map>

#include "absl/container/node_hash_map.h"
#include "core/graph/variables.h"
#include "core/ops/host/lookup_table.h"

namespace tensorweir {
namespace {

struct Use {
  bool reads = false;
  bool sets = false;

  void Add(const Use& other) {
    reads |= other.reads;
    sets |= other.sets;
  }
};
// Uses are keyed by the node that names the resource, or by the argument that brings it into a
// function.
using Uses = absl::flat_hash_map<const Node*, Use>;

bool IsTable(const Node& node) { return node.op_name == "HashTableV2"; }

Use UseBy(const Node& node) {
  const std::string_view op = node.op_name;
  if (op == "Assign" || op == "AssignVariableOp" || op.starts_with("InitializeTable") ||
      op == "LookupTableImportV2")
    return {.sets = true};
  return {.reads = op != "VarIsInitializedOp" && op != "IsVariableInitialized" &&
                   op != "DestroyResourceOp" && op != "LookupTableSizeV2"};
}

class UseFinder {
 public:
  explicit UseFinder(const Graph& graph) : graph_(graph) {}

  Uses Find(std::span<const Node* const> nodes, int depth = 0) {
    Uses uses;
    absl::flat_hash_map<Edge, const Node*> sources;
    for (const Node* node : nodes) {
      if (node->op == nullptr) continue;
      const bool is_argument = node->op_name == "Placeholder";
      if (node->op->names_variable || IsTable(*node) ||
          (is_argument && node->outputs[0].dtype == DType::kResource))
        sources[{node, 0}] = node;
      for (int i = 0; i < std::ssize(node->inputs); ++i) {
        const auto found = sources.find(node->inputs[i]);
        if (found == sources.end()) continue;
        const Node* const source = found->second;
        const bool is_handle = node->input_types[i] == DType::kResource;
        if (node->op->calls_functions && is_handle) {
          uses[source].Add(UseInCall(*node, i, depth));
          if (node->op->FindAttr("body") >= 0) sources[{node, i}] = source;
        } else if (node->op->flow != Flow::kNone) {
          for (int port = 0; port < (node->op->flow == Flow::kSwitch ? 2 : 1); ++port)
            sources[{node, port}] = source;
        } else if (node->op->passes_through) {
          sources[{node, i}] = source;
          // Whoever fetches a reference reads it.
          uses[source].reads |= !is_handle;
        } else {
          uses[source].Add(i == 0 ? UseBy(*node) : Use{.reads = true});
        }
      }
      if (node->op->calls_functions) AddInnerResources(*node, depth, uses);
    }
    return uses;
  }

 private:
  static constexpr int kMaxDepth = 64;

  // A function that is recursive, or nested too deeply, counts as using nothing more.
  const Uses& UsesIn(const Function& function, int depth) {
    const auto [entry, is_new] = by_function_.try_emplace(&function);
    Uses& uses = entry->second;
    if (is_new && depth < kMaxDepth && function.import_error.ok())
      uses = Find(function.body.nodes(), depth + 1);
    return uses;
  }

  // A function's arguments are the last inputs of the node that calls it.
  Use UseInCall(const Node& node, int input, int depth) {
    Use use;
    for (std::string_view name : node.callees()) {
      const Function* function = graph_.FindFunction(name);
      if (function == nullptr) continue;
      const int64_t argument = input - (std::ssize(node.inputs) - std::ssize(function->arguments));
      if (argument < 0) continue;
      const Uses& inner = UsesIn(*function, depth);
      if (const auto found = inner.find(function->arguments[argument].node); found != inner.end())
        use.Add(found->second);
    }
    return use;
  }

  void AddInnerResources(const Node& node, int depth, Uses& uses) {
    for (std::string_view name : node.callees()) {
      const Function* function = graph_.FindFunction(name);
      if (function == nullptr) continue;
      for (const auto& [source, use] : UsesIn(*function, depth)) {
        if (source->op_name != "Placeholder") uses[source].Add(use);
      }
    }
  }

  const Graph& graph_;
  absl::node_hash_map<const Function*, Uses> by_function_;
};

// These are the tables that a session has made so far.
struct Tables {
  VariableStore::Listing<Object> shared;
  absl::flat_hash_map<const Node*, std::shared_ptr<Object>> by_node;

  bool IsFilled(const Node& node) {
    const auto& named = node.attr<std::string>("container");
    const std::string container(named.empty() ? VariableStore::kDefaultContainer : named);
    const bool is_shared =
        node.attr<bool>("use_node_name_sharing") || !node.attr<std::string>("shared_name").empty();
    const auto* table = dynamic_cast<const LookupTable*>(
        (is_shared ? shared[{container, StoredName(node)}] : by_node[&node]).get());
    return table != nullptr && table->is_ready();
  }
};

}  // namespace

absl::Status CheckInitialized(Session& session, std::span<const Node* const> nodes) {
  // Several nodes may name one resource.
  std::map<std::pair<bool, std::string_view>, std::pair<const Node*, Use>> by_name;
  for (const auto& [source, use] : UseFinder(session.graph()).Find(nodes)) {
    if (source->op_name == "Placeholder") continue;
    auto& [variable_node, total] = by_name[{IsTable(*source), StoredName(*source)}];
    variable_node = source;
    total.Add(use);
  }
  Tables tables{session.state().variables().objects(), session.state().node_states()};
  for (const auto& [key, entry] : by_name) {
    const auto& [node, use] = entry;
    if (!use.reads || use.sets) continue;
    if (IsTable(*node) && !tables.IsFilled(*node))
      return FailedPrecondition("it reads the table ", Quote(node->name),
                                ", which is uninitialized");
    if (!IsTable(*node) && !session.state().FindVariable(*node)->type())
      return FailedPrecondition("it reads the variable ", Quote(DeclaredName(*node)),
                                ", which is uninitialized");
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
