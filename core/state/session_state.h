// What a session keeps between runs: variables, lookup tables, random streams and iterators.
#pragma once

#include <atomic>
#include <memory>
#include <set>

#include "core/graph/node.h"
#include "core/state/variable_store.h"

namespace tensorweir {

// Any thread may use it.
class SessionState {
 public:
  using ObjectsByNode = absl::flat_hash_map<const Node*, std::shared_ptr<Object>>;
  // A capture is a node that makes a dataset, with a variable that its functions are given.
  using Capture = std::pair<const Node*, std::shared_ptr<Variable>>;

  // Other sessions may share `variables`.
  explicit SessionState(std::shared_ptr<VariableStore> variables)
      : variables_(std::move(variables)) {}

  VariableStore& variables() const { return *variables_; }
  // Returns the variable that a node names. It is created, uninitialized, if there is none.
  std::shared_ptr<Variable> FindVariable(const Node& variable_node) const;

  // Returns the object that belongs to one node. `create` is called only the first time.
  std::shared_ptr<Object> NodeState(const Node& node,
                                    absl::FunctionRef<std::shared_ptr<Object>()> create);
  // Returns all that NodeState has created.
  ObjectsByNode node_states() const;

  // Returns the object that has the session's iterators. `create` is called only the first time.
  std::shared_ptr<Object> Iterators(absl::FunctionRef<std::shared_ptr<Object>()> create);
  // Notes that an iterator may use a variable in later runs, whose plans must therefore lock it.
  void AddCapture(Capture capture);
  std::set<Capture> captures() const;
  // A plan that was compiled when this was less may lack some locks.
  int64_t capture_count() const { return capture_count_; }

 private:
  const std::shared_ptr<VariableStore> variables_;
  mutable Mutex mutex_;
  ObjectsByNode node_states_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<Object> iterators_ ABSL_GUARDED_BY(mutex_);
  std::set<Capture> captures_ ABSL_GUARDED_BY(mutex_);
  std::atomic<int64_t> capture_count_ = 0;
};

}  // namespace tensorweir
