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

std::shared_ptr<Object> SessionState::Iterators(
    absl::FunctionRef<std::shared_ptr<Object>()> create) {
  const MutexLock lock(mutex_);
  if (iterators_ == nullptr) iterators_ = create();
  return iterators_;
}

void SessionState::AddCapture(Capture capture) {
  const MutexLock lock(mutex_);
  captures_.insert(std::move(capture));
  capture_count_ = std::ssize(captures_);
}

std::set<SessionState::Capture> SessionState::captures() const {
  const MutexLock lock(mutex_);
  return captures_;
}

}  // namespace tensorweir
