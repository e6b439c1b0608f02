#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/graph/node.h"

namespace tensorweir {

struct Function;

// What to do with a node whose op or element type this server lacks.
enum class Unsupported : uint8_t { kRefuse, kFailWhenRun };

// A set of nodes and functions that only grows. It can be read from any thread, also while it is
// being edited.
class Graph {
 public:
  // NOT_FOUND if there is no such node.
  absl::StatusOr<const Node*> FindNode(std::string_view name) const;
  // Takes "node" or "node:1".
  absl::StatusOr<Edge> FindTensor(std::string_view name) const;

  // Null if there is none. It lives as long as the graph.
  const Function* FindFunction(std::string_view name) const;
  // In order of name.
  std::vector<const Function*> functions() const;

  int64_t size() const;
  // In order of id.
  std::vector<const Node*> nodes() const;

 private:
  friend class GraphEdit;

  std::mutex edit_mutex_;            // Held for the whole of an edit.
  mutable std::shared_mutex mutex_;  // Guards the rest. An edit takes it only to commit.
  std::vector<std::unique_ptr<Node>> nodes_;
  absl::flat_hash_map<std::string_view, const Node*> by_name_;
  std::map<std::string, std::shared_ptr<const Function>, std::less<>> functions_;
  // The next suffix to try for each name that was made unique. Guarded by edit_mutex_.
  absl::flat_hash_map<std::string, int64_t> suffixes_;
};

// Nodes on their way into a graph: nobody else sees them until Commit, and without it they vanish.
// One edit of a graph is open at a time; the constructor waits for its turn.
class GraphEdit {
 public:
  explicit GraphEdit(Graph& graph, Unsupported unsupported = Unsupported::kRefuse)
      : graph_(graph), unsupported_(unsupported), turn_(graph.edit_mutex_) {}

  // Looks among the new nodes too. Null if there is none.
  const Node* Find(std::string_view name) const;
  const Function* FindFunction(std::string_view name) const;
  // `base`, or `base` with a suffix, which no node has and no earlier call has returned.
  std::string UniqueName(std::string_view base);

  // Adds a node of which the name, op_name, inputs, controls, device and source are set, and
  // perhaps the op, or a defect that was found in its attributes.
  absl::StatusOr<const Node*> Add(Node node, NamedAttrs attrs);

  // Makes a later NextIteration an input of a new Merge: the one kind of edge that points back.
  absl::Status CloseLoop(const Node& merge, int input, const Edge& source);
  void AddFunction(std::shared_ptr<const Function> function);

  // Drops the new nodes that none of `roots` depends on.
  void KeepOnly(std::span<const Node* const> roots);
  void Commit();

 private:
  Graph& graph_;
  const Unsupported unsupported_;
  std::unique_lock<std::mutex> turn_;
  decltype(Graph::functions_) functions_;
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
  // Why it cannot be called. The rest is then incomplete.
  absl::Status defect;
  Graph body;
  std::vector<Edge> arguments;
  std::vector<Edge> results;
  std::vector<const Node*> effects;  // Nodes that every call runs.
  std::shared_ptr<const v1::FunctionDef> source;
};

struct TensorName {
  std::string_view node;
  int port = 0;
};

// Splits "node:1". Text without a valid port is all the node's name.
TensorName ParseTensorName(std::string_view text);

// INVALID_ARGUMENT if the node has no such output.
absl::StatusOr<Edge> OutputOf(const Node& node, int port);

}  // namespace tensorweir
