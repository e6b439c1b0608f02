// A session's graph, with its library of functions, and the transactions that add to it.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "base/mutex.h"
#include "core/graph/node.h"
#include "core/graph/use_index.h"

namespace tensorweir {

struct Function;

struct TensorName {
  std::string_view node;
  int port = 0;
};

// Says what to do with a node whose op or element type this server lacks.
enum class Unsupported : uint8_t { kRefuse, kFailWhenRun };

// This collection has the nodes that cannot be fed, because a later node may have been built on
// what one is made from, or on its constant value, and would then pass over the feed.
inline constexpr char kUnfeedable[] = "unfeedable";

// A Graph is a set of nodes and functions that only grows. It can be read from any thread, also
// while it is being edited.
class Graph {
 public:
  using Collections = std::map<std::string, std::vector<const Node*>, std::less<>>;
  using Gradients = std::map<std::string, std::string, std::less<>>;

  // Edits use these to name and seed new nodes.
  struct Counters {
    int64_t seed = 0;
    int64_t seeded_nodes = 0;
    // This has the next suffix to try for each name that was made unique.
    absl::flat_hash_map<std::string, int64_t> suffixes;
  };
  using Aliases = absl::flat_hash_map<std::string, const Node*>;

  // Returns NOT_FOUND if there is no such node, after a search for a similar name to suggest.
  absl::StatusOr<const Node*> FindNode(std::string_view name) const;
  // These take "node" or "node:1".
  absl::StatusOr<const Node*> FindTarget(std::string_view name) const;
  absl::StatusOr<Edge> FindTensor(std::string_view name) const;
  absl::StatusOr<std::vector<Edge>> FindTensors(std::span<const std::string_view> names) const;
  // These are for a caller that expects some names to be absent. A miss costs no search.
  const Node* TryNode(std::string_view name) const;
  const Node* TryTarget(std::string_view name) const;
  std::optional<Edge> TryTensor(std::string_view name) const;
  // These find tensors that a feed, a placeholder or a function's argument is to replace.
  absl::StatusOr<Edge> FindFeed(std::string_view name) const;
  absl::StatusOr<std::vector<Edge>> FindFeeds(std::span<const std::string_view> names) const;

  // Returns the function, which lives as long as the graph, or null if there is none.
  const Function* FindFunction(std::string_view name) const;
  // Returns the functions in order of name.
  std::vector<const Function*> functions() const;

  // Returns, for each function that has a custom gradient, the name of that gradient's function.
  Gradients gradients() const;
  Collections collections() const;
  Aliases aliases() const;

  int64_t size() const;
  // Returns the nodes in order of id.
  std::vector<const Node*> nodes() const;
  // Returns the nodes that have a data or control edge from `node`, in order of id.
  std::vector<const Node*> ConsumersOf(const Node& node) const;

 private:
  friend class GraphEdit;
  using Functions = std::map<std::string, std::shared_ptr<const Function>, std::less<>>;

  TensorName Parse(std::string_view name) const;

  // Tells the lock analysis that the caller is the open edit, which holds edit_mutex_. Nothing else
  // changes the graph, so the edit may also read without mutex_.
  void AssertEditing() const ABSL_ASSERT_EXCLUSIVE_LOCK(edit_mutex_)
      ABSL_ASSERT_SHARED_LOCK(mutex_) {}

  // A GraphEdit holds edit_mutex_ for its whole life, and takes mutex_ only to publish changes.
  Mutex edit_mutex_;
  mutable SharedMutex mutex_ ABSL_ACQUIRED_AFTER(edit_mutex_);
  std::vector<std::unique_ptr<Node>> nodes_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string_view, const Node*> by_name_ ABSL_GUARDED_BY(mutex_);
  UseIndex uses_ ABSL_GUARDED_BY(mutex_);
  Aliases aliases_ ABSL_GUARDED_BY(mutex_);
  Functions functions_ ABSL_GUARDED_BY(mutex_);
  Gradients gradients_ ABSL_GUARDED_BY(mutex_);
  Collections collections_ ABSL_GUARDED_BY(mutex_);
  // This indexes collections_, so that no node joins a collection twice.
  absl::flat_hash_set<std::pair<std::string, const Node*>> members_ ABSL_GUARDED_BY(mutex_);
  std::deque<std::vector<TensorInfo>> refinements_ ABSL_GUARDED_BY(edit_mutex_);
  Charge charge_ ABSL_GUARDED_BY(edit_mutex_);
  Counters counters_ ABSL_GUARDED_BY(edit_mutex_);
  int64_t all_nodes_ ABSL_GUARDED_BY(edit_mutex_) = 0;  // This counts those of functions too.
};

// A GraphEdit is a transaction that adds nodes to a graph. Nobody else sees them until Commit, and
// without it they vanish. One edit of a graph is open at a time; the constructor waits until no
// other is.
class GraphEdit {
 public:
  // The edit of a function's body takes its functions and seeds from `outer`.
  explicit GraphEdit(Graph& graph, Unsupported unsupported = Unsupported::kRefuse,
                     GraphEdit* outer = nullptr)
      : graph_(graph),
        unsupported_(unsupported),
        root_(outer != nullptr ? outer->root_ : *this),
        edit_lock_(graph.edit_mutex_),
        seeded_nodes_(graph.counters_.seeded_nodes) {}

  // These look among the edit's additions too, and return null if there is none.
  const Node* Find(std::string_view name) const;
  const Function* FindFunction(std::string_view name) const;
  // Returns DidYouMean's suggestion for a node that Find did not find.
  std::string SuggestNode(std::string_view name) const;
  // Returns the name of the function's custom gradient, or an empty string if it has none.
  std::string FindGradient(std::string_view function) const;
  // Returns the new nodes, in order of id.
  std::vector<const Node*> added() const;
  // Returns `base`, or `base` with a suffix, which no node has and no earlier call has returned.
  std::string UniqueName(std::string_view base);
  // Returns `base` with a suffix, which no function or op has and no earlier call has returned.
  std::string UniqueFunctionName(std::string_view base);

  // Adds a node of which the name, op_name, inputs, controls, device and source are set, and
  // perhaps the op, or an import_error that was found in its attributes.
  absl::StatusOr<const Node*> Add(Node node, NamedAttrs attrs);

  // Returns RESOURCE_EXHAUSTED if so many more nodes would be past the limit. Add checks for
  // itself.
  absl::Status CheckRoom(int64_t nodes) const;
  // Charges for memory that the graph will keep. Add does so for a node, but not for its source.
  absl::Status Hold(int64_t bytes) { return charge_.Add(bytes); }

  // Makes a later NextIteration an input of a new Merge: the one kind of edge that points back.
  absl::Status CloseLoop(const Node& merge, int input, const Edge& source);
  void AddFunction(std::shared_ptr<const Function> function);
  void SetGradient(std::string function, std::string gradient);
  // Adds all the functions of another graph, with their custom gradients, and copies none.
  void ShareFunctions(const Graph& other);
  void AddToCollection(std::string collection, const Node& node);
  // Lets requests call a node by another name too, which may be one that no node can have.
  void AddAlias(const std::string& alias, const Node& node) { aliases_.emplace(alias, &node); }

  // The reference is good while this edit is open, which the lock analysis cannot express.
  const Graph::Counters& counters() const ABSL_NO_THREAD_SAFETY_ANALYSIS {
    return graph_.counters_;
  }

  // The next five take effect at once, without Commit. Unless `seed` is 0, random nodes without
  // seeds get theirs from it as they are added.
  void SetSeed(int64_t seed) {
    graph_.AssertEditing();
    graph_.counters_.seed = seed;
  }
  void SetCounters(Graph::Counters counters);
  // Sets Node::is_internal. No other thread may be able to see the graph yet.
  void MarkInternal(const Node& node) {
    graph_.AssertEditing();
    graph_.nodes_[node.id]->is_internal = true;
  }
  void Refine(const Edge& edge, TensorInfo info);
  void ClearCollection(std::string_view collection);

  // Drops the new nodes that none of `roots` depends on, and the new functions that are then
  // neither called nor named as having or being a custom gradient.
  void KeepOnly(std::span<const Node* const> roots);
  void Commit();

 private:
  void Seed(Node& node);

  Graph& graph_;
  const Unsupported unsupported_;
  GraphEdit& root_;
  const MutexLock edit_lock_;
  Charge charge_;
  int64_t seeded_nodes_;
  int64_t function_nodes_ = 0;  // This counts the nodes of the bodies built within this edit.
  Graph::Gradients gradients_;
  std::vector<std::pair<std::string, const Node*>> memberships_;
  Graph::Functions functions_;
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
  // If this is not OK, it says why the function cannot be called, and the rest is incomplete.
  absl::Status import_error;
  Graph body;
  std::vector<Edge> arguments;
  std::vector<Edge> results;
  std::vector<const Node*> effects;               // Every call runs these nodes.
  std::shared_ptr<const v1::FunctionDef> source;  // This is what a client sent, if one did.

  // Adds to `effects` the nodes of the body that need not be listed to run.
  void AddImplicitEffects();
};

// Returns `name` with underscores in the place of what TensorFlow does not allow, and with "ts"
// before it if it starts badly.
std::string LegalName(std::string_view name);

// Splits "node:1". Text without a valid port is all the node's name.
TensorName ParseTensorName(std::string_view text);

// Returns INVALID_ARGUMENT if the node has no such output.
absl::StatusOr<Edge> OutputOf(const Node& node, int port);

}  // namespace tensorweir
