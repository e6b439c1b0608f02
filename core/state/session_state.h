// What a session keeps between runs: variables, lookup tables and random streams.
#pragma once

#include <memory>

#include "core/graph/node.h"
#include "core/state/variable_store.h"

namespace tensorweir {

// Any thread may use it.
class SessionState {
 public:
  using ObjectsByNode = absl::flat_hash_map<const Node*, std::shared_ptr<Object>>;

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

 private:
  const std::shared_ptr<VariableStore> variables_;
  mutable Mutex mutex_;
  ObjectsByNode node_states_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir
