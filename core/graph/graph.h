#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/graph/node.h"

namespace tensorweir {

struct Function;

struct TensorName {
  std::string_view node;
  int port = 0;
};

// What to do with a node whose op or element type this server lacks.
enum class Unsupported : uint8_t { kRefuse, kFailWhenRun };

// A set of nodes and functions that only grows. It can be read from any thread, also while it is
// being edited.
class Graph {
 public:
  using Collections = std::map<std::string, std::vector<const Node*>, std::less<>>;
  using Gradients = std::map<std::string, std::string, std::less<>>;

  // What edits go by when they name and seed new nodes.
  struct Counters {
    int64_t seed = 0;
    int64_t seeded_nodes = 0;
    // The next suffix to try for each name that was made unique.
    absl::flat_hash_map<std::string, int64_t> suffixes;
  };
  using Aliases = absl::flat_hash_map<std::string, const Node*>;

  // NOT_FOUND if there is no such node.
  absl::StatusOr<const Node*> FindNode(std::string_view name) const;
  // These take "node" or "node:1".
  absl::StatusOr<const Node*> FindTarget(std::string_view name) const;
  absl::StatusOr<Edge> FindTensor(std::string_view name) const;
  absl::StatusOr<std::vector<Edge>> FindTensors(std::span<const std::string_view> names) const;

  // Null if there is none. It lives as long as the graph.
  const Function* FindFunction(std::string_view name) const;
  // In order of name.
  std::vector<const Function*> functions() const;

  // For each function that has one, the function to use as its gradient.
  Gradients gradients() const;
  Collections collections() const;
  Aliases aliases() const;

  int64_t size() const;
  // In order of id.
  std::vector<const Node*> nodes() const;

 private:
  friend class GraphEdit;

  TensorName Parse(std::string_view name) const;

  std::mutex edit_mutex_;            // Held for the whole of an edit.
  mutable std::shared_mutex mutex_;  // Guards the rest. An edit takes it only to commit.
  std::vector<std::unique_ptr<Node>> nodes_;
  absl::flat_hash_map<std::string_view, const Node*> by_name_;
  Aliases aliases_;
  std::map<std::string, std::shared_ptr<const Function>, std::less<>> functions_;
  Gradients gradients_;
  Collections collections_;
  absl::flat_hash_set<std::pair<std::string, const Node*>> members_;  // Of the collections.
  // The rest is guarded by edit_mutex_.
  std::deque<std::vector<TensorInfo>> refinements_;
  Charge charge_;
  Counters counters_;
  int64_t all_nodes_ = 0;  // With those of its functions.
};

// Nodes on their way into a graph: nobody else sees them until Commit, and without it they vanish.
// One edit of a graph is open at a time; the constructor waits for its turn.
class GraphEdit {
 public:
  // The edit of a function's body takes its functions and seeds from `outer`.
  explicit GraphEdit(Graph& graph, Unsupported unsupported = Unsupported::kRefuse,
                     GraphEdit* outer = nullptr)
      : graph_(graph),
        unsupported_(unsupported),
        root_(outer != nullptr ? outer->root_ : *this),
        turn_(graph.edit_mutex_),
        seeded_nodes_(graph.counters_.seeded_nodes) {}

  // Looks among the new nodes too. Null if there is none.
  const Node* Find(std::string_view name) const;
  const Function* FindFunction(std::string_view name) const;
  // Empty if the function has no gradient of its own.
  std::string FindGradient(std::string_view function) const;
  // The new nodes, in order of id.
  std::vector<const Node*> added() const;
  // `base`, or `base` with a suffix, which no node has and no earlier call has returned.
  std::string UniqueName(std::string_view base);
  // Likewise, among functions and ops.
  std::string UniqueFunctionName(std::string_view base);

  // Adds a node of which the name, op_name, inputs, controls, device and source are set, and
  // perhaps the op, or a defect that was found in its attributes.
  absl::StatusOr<const Node*> Add(Node node, NamedAttrs attrs);

  // RESOURCE_EXHAUSTED if so many more nodes would be past the limit. Add checks for itself.
  absl::Status CheckRoom(int64_t nodes) const;
  // Charges for memory that the graph will keep. Add does so for a node, but not for its source.
  absl::Status Hold(int64_t bytes) { return charge_.Add(bytes); }

  // Makes a later NextIteration an input of a new Merge: the one kind of edge that points back.
  absl::Status CloseLoop(const Node& merge, int input, const Edge& source);
  void AddFunction(std::shared_ptr<const Function> function);
  void SetGradient(std::string function, std::string gradient);
  void AddToCollection(std::string collection, const Node& node);
  // Lets requests call a node by another name too, which may be one that no node can have.
  void AddAlias(const std::string& alias, const Node& node) { aliases_.emplace(alias, &node); }

  const Graph::Counters& counters() const { return graph_.counters_; }

  // These five take effect at once.
  // Unless it is 0, random nodes without seeds get theirs from this as they are added.
  void SetSeed(int64_t seed) { graph_.counters_.seed = seed; }
  void SetCounters(Graph::Counters counters);
  // Only for a graph that no other thread can see yet.
  void MarkInternal(const Node& node) { graph_.nodes_[node.id]->is_internal = true; }
  void Refine(const Edge& edge, TensorInfo info);
  void ClearCollection(std::string_view collection);

  // Drops the new nodes that none of `roots` depends on.
  void KeepOnly(std::span<const Node* const> roots);
  void Commit();

 private:
  void Seed(Node& node);

  Graph& graph_;
  const Unsupported unsupported_;
  GraphEdit& root_;
  std::unique_lock<std::mutex> turn_;
  Charge charge_;
  int64_t seeded_nodes_;
  int64_t function_nodes_ = 0;  // Of the bodies that were built within this edit.
  Graph::Gradients gradients_;
  std::vector<std::pair<std::string, const Node*>> memberships_;
  decltype(Graph::functions_) functions_;
  Graph::Aliases aliases_;
  std::vector<std::unique_ptr<Node>> added_;
  absl::flat_hash_map<std::string_view, const Node*> by_name_;
};

namespace v1 {
class FunctionDef;
}

struct Function {
  std::string name;
  std::vector<DType> argument_types;
  std::vector<DType> result_types;
  std::vector<std::string> result_names;
  // Why it cannot be called. The rest is then incomplete.
  absl::Status import_error;
  Graph body;
  std::vector<Edge> arguments;
  std::vector<Edge> results;
  std::vector<const Node*> effects;               // Nodes that every call runs.
  std::shared_ptr<const v1::FunctionDef> source;  // What the client sent, if a client did.

  // Adds to `effects` the nodes of the body that need not be listed to run.
  void AddImplicitEffects();
};

// Splits "node:1". Text without a valid port is all the node's name.
TensorName ParseTensorName(std::string_view text);

// INVALID_ARGUMENT if the node has no such output.
absl::StatusOr<Edge> OutputOf(const Node& node, int port);

}  // namespace tensorweir
