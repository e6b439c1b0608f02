// Finding parts of a graph, and copying them into functions.
#pragma once

#include "absl/functional/function_ref.h"
#include "core/graph/graph.h"

namespace tensorweir {

using NodeSet = absl::flat_hash_set<const Node*>;

// These return `roots` with their ancestors, or with their descendants. `nodes` is all of the
// graph.
NodeSet Upstream(std::span<const Node* const> roots, bool control_edges);
NodeSet Downstream(std::span<const Node* const> nodes, std::span<const Node* const> roots,
                   bool control_edges);

// Returns the functions that `nodes` call, directly or not.
std::vector<const Function*> CalledFunctions(const Graph& graph, std::vector<const Node*> nodes,
                                             bool with_gradients = true);

// Returns every node of the graph and of its functions, with its name: "NODE" or "FUNCTION:NODE".
std::vector<std::pair<std::string, const Node*>> QualifiedNodes(const Graph& graph);

struct Subgraph {
  std::vector<const Node*> nodes;     // They are in order of id.
  std::vector<Edge> captures;         // The nodes read these from outside, besides the arguments.
  std::vector<const Node*> controls;  // The nodes wait for these outside.
};

// Finds what `results` and `effects` depend on, up to `arguments` and to the nodes that are not
// `inside`.
Subgraph FindSubgraph(std::span<const Edge> arguments, std::span<const Edge> results,
                      std::span<const Node* const> effects,
                      absl::FunctionRef<bool(const Node&)> inside);

// Copies nodes, under their own names, to another graph.
class NodeCopier {
 public:
  // May change a copy, whose inputs are copies, before it is added to `target`.
  using Rewrite = std::function<absl::Status(const Node& original, Node& copy, NamedAttrs& attrs,
                                             GraphEdit& target)>;

  explicit NodeCopier(GraphEdit& target, Rewrite rewrite = nullptr)
      : target_(target), rewrite_(std::move(rewrite)) {}

  // Makes the copies read `copy` where the originals read `original`.
  void Bind(const Edge& original, const Edge& copy) { bound_.try_emplace(original, copy); }
  // Copies `nodes`, which are in order of id, and read only each other and what is bound. Their
  // control inputs from elsewhere are dropped.
  absl::Status Copy(std::span<const Node* const> nodes);
  // These return the copy, with a null node if there is none.
  Edge Of(const Edge& original) const;
  const Node* Of(const Node* original) const;

 private:
  GraphEdit& target_;
  const Rewrite rewrite_;
  absl::flat_hash_map<Edge, Edge> bound_;
  absl::flat_hash_map<const Node*, const Node*> copies_;
};

struct FunctionParts {
  std::string name;
  std::vector<Edge> arguments;
  std::vector<const Node*> nodes;  // They are as NodeCopier::Copy takes them.
  std::vector<Edge> results;
  std::vector<const Node*> effects = {};
  std::vector<std::string> result_names = {};  // This is empty, or names each result.
  std::vector<DType> argument_types = {};      // If any, these replace the arguments' own.
  NodeCopier::Rewrite rewrite = nullptr;
};

// Adds a function to the library of `edit`. The parts may be of any graph.
absl::StatusOr<const Function*> AddFunction(GraphEdit& edit, const FunctionParts& parts);

// Returns `nodes`, and then those of the functions that they call.
std::vector<const Node*> WithCallees(const Graph& graph, std::vector<const Node*> nodes);

}  // namespace tensorweir
