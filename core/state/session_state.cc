#include "core/state/session_state.h"

#include "core/graph/variables.h"

namespace tensorweir {

std::shared_ptr<Variable> SessionState::FindVariable(const Node& variable_node) const {
  return variables_->Find(variable_node.attr<std::string>("container"), StoredName(variable_node));
}

std::shared_ptr<Object> SessionState::NodeState(
    const Node& node, absl::FunctionRef<std::shared_ptr<Object>()> create) {
  const MutexLock lock(mutex_);
  std::shared_ptr<Object>& state = node_states_[&node];
  if (state == nullptr) state = create();
  return state;
}

SessionState::ObjectsByNode SessionState::node_states() const {
  const MutexLock lock(mutex_);
  return node_states_;
}

}  // namespace tensorweir
