// Rank 0's side of an MPI job: it sends each data-parallel step to the other ranks.
#pragma once

#include "server/cluster/replica_state.h"

namespace tensorweir {

// Rank 0 has the sessions. The other ranks hold replicas that the Leader updates before each step,
// so only the calls that run steps need to know of them. Any thread may use it.
class Leader final : public StepperFactory {
 public:
  // `on_loss` is called once the ranks cannot go on together.
  Leader(Exchange& exchange, std::function<void()> on_loss);

  int ranks() const override { return exchange_.place().size; }
  std::unique_ptr<Stepper> MakeStepper(std::shared_ptr<OpenSession> open, const StepSpec& spec,
                                       bool refreshes) override;

  // Tells the other ranks to exit. No step may be under way.
  absl::Status Dismiss();

 private:
  class RanksStepper;
  using ReplicaStates = std::map<std::weak_ptr<OpenSession>, ReplicaState, std::owner_less<>>;

  // The caller of these three must hold `step_lock_`. EndStep releases it.
  ReplicaState& StateOf(const std::shared_ptr<OpenSession>& open);
  void Drop(ReplicaStates::iterator state);
  void EndStep();
  // Frees the replicas of closed sessions.
  void Sweep();

  Exchange& exchange_;
  const std::function<void()> on_loss_;
  std::atomic<int64_t> last_number_ = 0;
  // The ranks take one step at a time. This lock guards the next two members, and is taken before a
  // graph's edit lock and any variable's lock.
  FairLock step_lock_;
  ReplicaStates replica_states_;
  std::vector<int64_t> dropped_;
  std::jthread sweeper_;
};

}  // namespace tensorweir
