#include "server/cluster/replica_state.h"

#include "core/graph/codec/graph_codec.h"
#include "core/storage/snapshot/contents.h"
#include "core/storage/snapshot/graph_metadata.h"

namespace tensorweir {

ReplicaState::Fingerprint ReplicaState::Fingerprint::Of(const Variable& variable) {
  const Tensor& value = variable.value();
  return value ? Fingerprint{value.buffer()->version(), value.type()} : Fingerprint();
}

absl::Status ReplicaState::SendModel(OpenSession& open, OutgoingMessage& message) {
  Graph& graph = open.session.graph();
  const GraphEdit edit(graph);
  const std::string graph_fingerprint = FingerprintOf(graph);
  if (graph_fingerprint != graph_fingerprint_) objects_fingerprint_.clear();
  ASSIGN_OR_RETURN(Contents objects, TakeObjects(open.session, objects_fingerprint_));
  if (objects.fingerprint == objects_fingerprint_) return absl::OkStatus();

  cluster::Model& model = *message.command.mutable_model();
  RETURN_IF_ERROR(ExportGraph(graph, *model.mutable_graph()));
  *model.mutable_notes() = TakeGraphMetadata(graph, edit);
  *model.mutable_contents() = std::move(objects.listing);
  for (const auto& [key, tensor] : objects.tensors)
    RETURN_IF_ERROR(message.Enclose(tensor, (*model.mutable_tables())[key]));
  model.set_allow_soft_placement(open.options.allow_soft_placement);
  model.mutable_evaluators()->Assign(open.options.evaluators.begin(),
                                     open.options.evaluators.end());
  model.set_precision(NameOf(open.session.options().precision));
  model.set_data_dir(open.session.files().root());
  graph_fingerprint_ = graph_fingerprint;
  objects_fingerprint_ = std::move(objects.fingerprint);
  variables_.clear();
  return absl::OkStatus();
}

absl::Status ReplicaState::SendJob(OpenSession& open, int64_t job, const StepSpec& spec,
                                   OutgoingMessage& message) {
  if (std::exchange(job_, job) == job) return absl::OkStatus();
  RETURN_IF_ERROR(SendModel(open, message));
  cluster::Job& sent = *message.command.mutable_job();
  std::erase_if(columns_, [&](const auto& column) {
    if (!column.second.expired()) return false;
    sent.add_dropped_columns(column.first);
    return true;
  });
  for (size_t i = 0; i < spec.request.feeds.size(); ++i) {
    const auto& [name, value] = spec.request.feeds[i];
    cluster::Job::Feed& feed = *sent.add_feeds();
    feed.set_name(name);
    if (i < spec.columns.size()) {
      feed.set_column(static_cast<int64_t>(value.buffer()->version()));
      if (!columns_.try_emplace(feed.column(), value.buffer()).second) continue;
    }
    RETURN_IF_ERROR(message.Enclose(value, *feed.mutable_value()));
  }
  for (std::string_view name : spec.request.fetches) sent.add_fetches(name);
  for (std::string_view name : spec.extras) sent.add_extras(name);
  for (std::string_view name : spec.request.targets) sent.add_targets(name);
  sent.set_checks_updates(spec.request.checks_updates);
  sent.set_has_loss(spec.request.has_loss);
  return absl::OkStatus();
}

absl::Status ReplicaState::SendVariables(Session& session, const Plan& plan,
                                         OutgoingMessage& message) {
  absl::flat_hash_set<const Variable*> changed;
  for (const VariableUse& use : plan.variables) {
    const Fingerprint fingerprint = Fingerprint::Of(*use.variable);
    const auto known = variables_.find(use.variable->id());
    if (known != variables_.end() && known->second.fingerprint == fingerprint) continue;
    variables_[use.variable->id()] = {fingerprint};
    changed.insert(use.variable.get());
  }
  if (changed.empty()) return absl::OkStatus();
  for (const auto& [place, variable] : session.state().variables().variables()) {
    if (!changed.contains(variable.get())) continue;
    cluster::Order::Variable& sent = *message.command.add_variables();
    sent.set_container(place.first);
    sent.set_name(place.second);
    if (variable->value())
      RETURN_IF_ERROR(message.Enclose(variable->value(), *sent.mutable_value()));
  }
  return absl::OkStatus();
}

void ReplicaState::NoteWrites(const Plan& plan) {
  for (const VariableUse& use : plan.variables) {
    if (use.writes)
      variables_[use.variable->id()] = {Fingerprint::Of(*use.variable), /*was_sent=*/false};
  }
}

void ReplicaState::DistrustWrites() {
  absl::erase_if(variables_, [](const auto& entry) { return !entry.second.was_sent; });
}

}  // namespace tensorweir
