#include "server/jobs/job_variables.h"

#include "core/graph/variables.h"
#include "core/runtime/variable_locks.h"

namespace tensorweir {
namespace {

using Variables = std::vector<std::shared_ptr<Variable>>;

std::string ContainerOf(const state::Job& job) { return "job:" + job.status().job(); }

// Calls `act` for each trained variable and its best value, while no run can use any of them.
absl::Status ForEachTrained(Session& session, const state::Job& job, const StopToken& stop,
                            absl::FunctionRef<void(Variable& trained, Variable& best)> act) {
  VariableStore& store = session.state().variables();
  Variables pairs;
  for (int i = 0; i < job.trained_size(); ++i) {
    pairs.push_back(store.Find(job.trained(i).container(), job.trained(i).name()));
    pairs.push_back(store.Find(ContainerOf(job), absl::StrCat(i)));
  }
  VariableLocks locks;
  RETURN_IF_ERROR(locks.Acquire(pairs, /*exclusive=*/true, stop));
  for (size_t i = 0; i < pairs.size(); i += 2) act(*pairs[i], *pairs[i + 1]);
  return absl::OkStatus();
}

}  // namespace

void ListTrained(Session& session, std::span<const std::shared_ptr<Variable>> written,
                 state::Job& job) {
  absl::flat_hash_set<std::shared_ptr<Variable>> trained(written.begin(), written.end());
  for (const Node* handle : HandlesIn(session.graph(), kOptimizerVariables))
    trained.erase(session.state().FindVariable(*handle));
  for (const auto& [place, variable] : session.state().variables().variables()) {
    if (!trained.contains(variable)) continue;
    state::Contents::Variable& listed = *job.add_trained();
    listed.set_container(place.first);
    listed.set_name(place.second);
  }
}

absl::Status KeepBest(Session& session, const state::Job& job, const StopToken& stop) {
  return ForEachTrained(session, job, stop,
                        [](Variable& trained, Variable& best) { best.Assign(trained.value()); });
}

absl::Status RestoreBest(Session& session, const state::Job& job, const StopToken& stop) {
  RETURN_IF_ERROR(ForEachTrained(session, job, stop, [](Variable& trained, Variable& best) {
    if (best.value()) trained.Assign(best.value());
  }));
  session.state().variables().Drop(ContainerOf(job));
  return absl::OkStatus();
}

absl::Status FreeOptimizer(Session& session, const state::Job& job, const StopToken& stop) {
  Variables state;
  for (const std::string& name : job.optimizer_variables()) {
    ASSIGN_OR_RETURN(const Node* handle, FindHandle(session.graph(), name));
    state.push_back(session.state().FindVariable(*handle));
  }
  VariableLocks locks;
  RETURN_IF_ERROR(locks.Acquire(state, /*exclusive=*/true, stop));
  for (const auto& variable : state) variable->Assign({});
  return absl::OkStatus();
}

}  // namespace tensorweir
