#include "server/cluster/follower.h"

#include "core/graph/codec/graph_codec.h"
#include "core/storage/snapshot/contents.h"
#include "core/storage/snapshot/graph_metadata.h"
#include "core/training/stepper.h"
#include "server/cluster/message.h"
#include "server/cluster/shard.h"

namespace tensorweir {
namespace {

// This is far from any seed that a node is likely to have, so that no two ranks draw the same
// numbers.
constexpr uint64_t kStreamStride = 0x9E3779B97F4A7C15;

// A Replica is this rank's copy of one of rank 0's sessions.
class Replica {
 public:
  absl::Status TakeModel(cluster::Model& model, const IncomingMessage& message, int rank,
                         const Evaluators& evaluators, const SessionDefaults& defaults) {
    CompileOptions options{defaults.optimizations, {.soft = model.allow_soft_placement()}};
    options.files = Files(model.data_dir()).ReadOnly();
    const std::vector<std::string> chosen(model.evaluators().begin(), model.evaluators().end());
    ASSIGN_OR_RETURN(
        options.placement.evaluators,
        ChooseEvaluators(chosen.empty() ? defaults.evaluators : chosen, DevicesOf(evaluators)));
    ASSIGN_OR_RETURN(options.precision, ParsePrecision(model.precision()));
    stepper_.reset();
    session_.emplace(evaluators, std::move(options));
    RETURN_IF_ERROR(ImportGraph(std::move(*model.mutable_graph()), Unsupported::kFailWhenRun,
                                session_->graph()));
    RETURN_IF_ERROR(ApplyGraphMetadata(model.notes(), session_->graph()));
    for (auto& stream : *model.mutable_contents()->mutable_random_streams())
      stream.set_counter_high(stream.counter_high() + rank * kStreamStride);
    const auto read = [&](const std::string& key) { return message.Find(model.tables().at(key)); };
    return PutContents(model.contents(), read, *session_);
  }

  absl::Status TakeJob(cluster::Job job, const IncomingMessage& message) {
    stepper_.reset();
    job_ = std::move(job);
    for (int64_t column : job_.dropped_columns()) columns_.erase(column);
    spec_ = {{.fetches = {job_.fetches().begin(), job_.fetches().end()},
              .targets = {job_.targets().begin(), job_.targets().end()},
              .checks_updates = job_.checks_updates(),
              .has_loss = job_.has_loss()},
             /*columns=*/{},
             {job_.extras().begin(), job_.extras().end()}};
    for (const cluster::Job::Feed& feed : job_.feeds()) {
      ASSIGN_OR_RETURN(const Tensor value,
                       feed.has_value() ? message.Find(feed.value()) : columns_[feed.column()]);
      spec_.request.feeds.push_back({feed.name(), value});
      if (feed.column() == 0) continue;
      columns_[feed.column()] = value;
      spec_.columns.emplace_back(value);
    }
    stepper_.emplace(*session_, spec_);
    return absl::OkStatus();
  }

  absl::Status TakeVariable(const cluster::Order::Variable& sent, const IncomingMessage& message) {
    ASSIGN_OR_RETURN(Tensor value, sent.has_value() ? message.Find(sent.value()) : Tensor());
    // No lock is needed, since one thread runs all of this rank's steps.
    session_->state().variables().Find(sent.container(), sent.name())->Assign(std::move(value));
    return absl::OkStatus();
  }

  Stepper& stepper() { return *stepper_; }

 private:
  std::optional<Session> session_;
  absl::flat_hash_map<int64_t, Tensor> columns_;
  cluster::Job job_;  // It holds the names in `spec_`.
  StepSpec spec_;
  std::optional<Stepper> stepper_;
};

class Follower {
 public:
  Follower(Exchange& exchange, const Evaluators& evaluators, const SessionDefaults& defaults)
      : exchange_(exchange), evaluators_(evaluators), defaults_(defaults) {}

  absl::Status Execute(IncomingMessage message, std::vector<double>& terms) {
    cluster::Order command;
    RETURN_IF_ERROR(message.Open(command));
    if (!command.dropped_replicas().empty()) Drop(command.dropped_replicas());
    if (command.replica() == 0) return absl::OkStatus();
    Replica& replica = replicas_[command.replica()];
    RETURN_IF_ERROR(Update(replica, command, std::move(message)));
    const Shard shard(command.rows(), exchange_.place());
    RETURN_IF_ERROR(exchange_.Within(shard.share, [&](const StopToken& failure) {
      return replica.stepper().RunStep(shard.rows, command.with_extras(), failure);
    }));
    terms.assign(replica.stepper().means().begin(), replica.stepper().means().end());
    shard.Weigh(terms);
    return absl::OkStatus();
  }

 private:
  // It takes the message, so that the variables are left as the only holders of their values.
  absl::Status Update(Replica& replica, cluster::Order& command, IncomingMessage&& given) {
    const IncomingMessage message = std::move(given);
    if (command.has_model()) {
      RETURN_IF_ERROR(replica.TakeModel(*command.mutable_model(), message, exchange_.place().rank,
                                        evaluators_, defaults_));
    }
    if (command.has_job())
      RETURN_IF_ERROR(replica.TakeJob(std::move(*command.mutable_job()), message));
    for (const auto& variable : command.variables())
      RETURN_IF_ERROR(replica.TakeVariable(variable, message));
    return absl::OkStatus();
  }

  void Drop(std::span<const int64_t> dropped) {
    for (int64_t replica : dropped) replicas_.erase(replica);
    ReleaseIdleMemory(DevicesOf(evaluators_));
  }

  Exchange& exchange_;
  const Evaluators& evaluators_;
  const SessionDefaults& defaults_;
  std::map<int64_t, Replica> replicas_;
};

}  // namespace

absl::Status Follow(Exchange& exchange, const Evaluators& evaluators,
                    const SessionDefaults& defaults) {
  for (Follower follower(exchange, evaluators, defaults);;) {
    IncomingMessage message;
    ASSIGN_OR_RETURN(const bool goes_on, message.Receive(exchange));
    if (!goes_on) return absl::OkStatus();
    std::vector<double> terms;
    absl::Status own;
    try {
      own = follower.Execute(std::move(message), terms);
    } catch (const std::bad_alloc&) {
      own = ResourceExhausted("out of memory");
    }
    exchange.End(own, terms).IgnoreError();  // Rank 0 tells the client.
  }
}

}  // namespace tensorweir
