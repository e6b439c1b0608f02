#include "server/cluster/leader.h"

#include "absl/cleanup/cleanup.h"
#include "server/cluster/shard.h"
#include "server/support/periodic.h"

namespace tensorweir {

class Leader::RanksStepper final : public Stepper {
 public:
  RanksStepper(Leader& leader, std::shared_ptr<OpenSession> open, const StepSpec& spec,
               bool refreshes)
      : Stepper(open->session, spec),
        leader_(leader),
        open_(std::move(open)),
        job_(++leader.last_number_),
        refreshes_(refreshes) {}

  absl::Status RunStep(std::span<const int64_t> rows, bool with_extras,
                       const StopToken& stop) override {
    // Few graphs can take an empty batch, and a repeated row would count twice in a collective sum.
    if (!rows.empty() && std::ssize(rows) < leader_.ranks())
      return Stepper::RunStep(rows, with_extras, stop);
    RETURN_IF_ERROR(leader_.step_lock_.Lock(/*exclusive=*/true, stop));
    bool is_in_step = false;
    const absl::Cleanup end = [&] {
      // There is no telling what the ranks hold after a failure.
      if (!is_in_step) leader_.Drop(leader_.replica_states_.find(open_));
      leader_.EndStep();
    };
    ReplicaState& state = leader_.StateOf(open_);
    if (std::exchange(refreshes_, false)) state.DistrustWrites();
    const absl::Status status = Lead(state, rows, with_extras, stop);
    is_in_step = status.ok();
    return status;
  }

 private:
  absl::Status Lead(ReplicaState& state, std::span<const int64_t> rows, bool with_extras,
                    const StopToken& caller) {
    Exchange& exchange = leader_.exchange_;
    OutgoingMessage message;
    message.command.set_replica(state.replica());
    message.command.mutable_rows()->Assign(rows.begin(), rows.end());
    message.command.set_with_extras(with_extras);
    RETURN_IF_ERROR(state.SendJob(*open_, job_, spec(), message));
    const Shard shard(rows, exchange.place());
    const StopToken stop = caller.ForRun();
    absl::Status own;
    {
      ASSIGN_OR_RETURN(PreparedRun run, PrepareStep(shard.rows, with_extras, stop));
      // The command goes out under the variables' locks, so every rank sees what rank 0 sees.
      RETURN_IF_ERROR(state.SendVariables(session(), run.plan(), message));
      RETURN_IF_ERROR(std::move(message).Send(exchange, stop));
      own = exchange.Within(shard.share, [&](const StopToken& failure) {
        absl::Status status = ExecuteStep(run, failure);
        state.NoteWrites(run.plan());
        return status;
      });
    }
    shard.Weigh(mutable_means());
    return exchange.End(own, mutable_means());
  }

  Leader& leader_;
  const std::shared_ptr<OpenSession> open_;
  const int64_t job_;
  bool refreshes_;
};

Leader::Leader(Exchange& exchange, std::function<void()> on_loss)
    : exchange_(exchange),
      on_loss_(std::move(on_loss)),
      sweeper_(Periodically(std::chrono::seconds(1), [this] { Sweep(); })) {}

std::unique_ptr<Stepper> Leader::MakeStepper(std::shared_ptr<OpenSession> open,
                                             const StepSpec& spec, bool refreshes) {
  return std::make_unique<RanksStepper>(*this, std::move(open), spec, refreshes);
}

ReplicaState& Leader::StateOf(const std::shared_ptr<OpenSession>& open) {
  return replica_states_.try_emplace(open, ++last_number_).first->second;
}

void Leader::Drop(ReplicaStates::iterator state) {
  if (state == replica_states_.end()) return;
  dropped_.push_back(state->second.replica());
  replica_states_.erase(state);
}

void Leader::EndStep() {
  // Replicas are dropped at once, since the next step would otherwise need room for two replicas.
  if (!dropped_.empty()) {
    OutgoingMessage message;
    message.command.mutable_dropped_replicas()->Assign(dropped_.begin(), dropped_.end());
    dropped_.clear();
    if (std::move(message).Send(exchange_, {}).ok())
      exchange_.End(absl::OkStatus(), {}).IgnoreError();
  }
  if (!exchange_.status().ok()) on_loss_();
  step_lock_.Unlock();
}

void Leader::Sweep() {
  if (!step_lock_.Lock(/*exclusive=*/true, {}).ok()) return;
  const absl::Cleanup end = [&] { EndStep(); };
  for (auto next = replica_states_.begin(); next != replica_states_.end();) {
    if (const auto state = next++; state->first.expired()) Drop(state);
  }
}

absl::Status Leader::Dismiss() {
  sweeper_ = {};
  return exchange_.Send({}, {});
}

}  // namespace tensorweir
