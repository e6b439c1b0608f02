#include "core/formats/checkpoints/bundle.h"
#include "core/formats/checkpoints/safetensors.h"
#include "core/formats/checkpoints/series.h"
#include "core/formats/checkpoints/tensor_stream_checkpoint.h"
#include "core/formats/models/extract.h"
#include "core/graph/subgraph.h"
#include "core/graph/variables.h"
#include "core/ops/support/random_stream.h"
#include "core/runtime/variable_locks.h"
#include "core/storage/checkpoints.h"
#include "core/storage/tables.h"
#include "core/training/training.h"

namespace tensorweir {
namespace {

using Positions = absl::flat_hash_map<const Node*, RandomStream::Position>;

Positions RandomPositions(Session& session) {
  Positions positions;
  for (const auto& [node, state] : session.state().node_states()) {
    if (auto* stream = dynamic_cast<RandomStream*>(state.get()))
      positions[node] = stream->position();
  }
  return positions;
}

void EncodePositions(const Graph& graph, const Positions& positions, compat::SessionState& state) {
  state.set_version(Bundle::kStateVersion);
  for (const auto& [name, node] : QualifiedNodes(graph)) {
    const auto found = positions.find(node);
    if (found == positions.end()) continue;
    compat::SessionState::RandomStream& stream = *state.add_random_streams();
    stream.set_node(name);
    stream.set_key(found->second.key);
    stream.set_counter_low(found->second.low);
    stream.set_counter_high(found->second.high);
  }
}

absl::StatusOr<int64_t> StepIn(const Node& handle, const Tensor& held) {
  ASSIGN_OR_RETURN(const Tensor value, FetchOnce(held));
  if (value.size() == 1 && kIntegerTypes.contains(value.dtype())) return value.ToInts()[0];
  return handle.WithNodeContext(
      InvalidArgument("is ", value.type(), ", but a global step is one integer"));
}

absl::Status CheckOptions(const SaveOptions& options) {
  const bool is_numbered = options.step || options.global_step != nullptr;
  if (options.path.empty() ||
      (options.format != CheckpointFormat::kTensorStream && BaseName(options.path).empty()))
    return InvalidArgument("`path` is ", Quote(options.path),
                           ", but must end with a name, as in 'ckpt/model'");
  if (options.keep < 0) return InvalidArgument("`keep` must not be negative");
  if (options.keep > 0 && (!is_numbered || options.format != CheckpointFormat::kBundle))
    return InvalidArgument("`keep` needs a bundle with a `step` or a `global_step`");
  if (is_numbered && options.format == CheckpointFormat::kSafetensors)
    return InvalidArgument("a safetensors file is not numbered; put the step in its name");
  return absl::OkStatus();
}

absl::StatusOr<std::vector<SessionTable>> ChooseTables(Session& session,
                                                       const SaveOptions& options) {
  if (!options.handles.empty()) {
    std::vector<SessionTable> named = TablesOf(session, options.handles);
    for (const SessionTable& table : named) {
      if (!table.entries->is_ready())
        return FailedPrecondition("table ", table.Title(), " is not initialized");
    }
    return named;
  }
  NodeSet of_model;
  if (options.format != CheckpointFormat::kBundle && !options.init_op.empty()) {
    ASSIGN_OR_RETURN(const Node* init_op, session.graph().FindTarget(options.init_op));
    of_model = UsesOfTables(session.graph(), NeededFor({&init_op, 1}, {})).filled;
  }
  std::vector<SessionTable> tables = TablesOf(session);
  std::erase_if(tables, [&](const SessionTable& table) {
    return !table.entries->is_ready() || (!table.entries->is_mutable() && table.IsIn(of_model));
  });
  return tables;
}

absl::Status WriteBundle(const Files& files, const std::string& prefix, NamedTensors values,
                         std::optional<compat::SessionState> state, int64_t keep,
                         const StopToken& stop) {
  ASSIGN_OR_RETURN(BundleWriter bundle, BundleWriter::Create(files, prefix));
  if (state) bundle.session_state() = *std::move(state);
  // Once a value is released, training can update it in place again.
  for (auto& [key, value] : values)
    RETURN_IF_ERROR(bundle.Add(key, std::exchange(value, {}), stop));
  RETURN_IF_ERROR(bundle.Sync());
  return CommitAsLatest(files, prefix, keep, [&] { return bundle.Commit(); });
}

}  // namespace

absl::StatusOr<const Node*> FindVariableOrTable(const Graph& graph, std::string_view name) {
  absl::StatusOr<const Node*> variable = FindHandle(graph, name);
  if (variable.ok()) return variable;
  if (const auto edge = graph.TryTensor(name); edge && NamesTable(*edge->node)) return edge->node;
  for (const DeclaredTable& table : DeclaredTables(graph)) {
    if (table.shared_name == name) return table.handles[0];
  }
  return variable;
}

Handles VariablesOf(Session& session, const std::vector<const Node*>& nodes) {
  const std::vector<const Node*> all = WithCallees(session.graph(), nodes);
  Handles handles;
  for (size_t i = 0; i < all.size(); ++i) {
    if (all[i]->op != nullptr && all[i]->op->names_variable && all[i]->import_error.ok() &&
        (i < nodes.size() || session.state().FindVariable(*all[i])->type()))
      handles.push_back(all[i]);
  }
  return handles;
}

void KeepCheckpointed(const Graph& graph, Handles& handles) {
  auto left_out = HandlesIn(graph, kJobVariables);
  left_out.merge(HandlesIn(graph, kBaseVariables));
  std::erase_if(handles, [&](const Node* handle) { return left_out.contains(handle); });
}

absl::StatusOr<NamedTensors> Snapshot(Session& session, const Handles& handles,
                                      const StopToken& stop,
                                      absl::FunctionRef<absl::Status(NamedTensors&)> meanwhile) {
  std::map<std::string_view, std::shared_ptr<Variable>> named;
  std::vector<std::shared_ptr<Variable>> variables;
  for (const Node* handle : handles) {
    const std::shared_ptr<Variable> variable = session.state().FindVariable(*handle);
    const auto [entry, is_new] = named.try_emplace(variable->name(), variable);
    if (is_new) variables.push_back(variable);
    if (entry->second != variable)
      return InvalidArgument("two containers have a variable ", Quote(variable->name()),
                             ", and a file can hold one");
  }
  VariableLocks locks;
  RETURN_IF_ERROR(locks.Acquire(variables, /*exclusive=*/false, stop));
  NamedTensors values;
  for (const auto& variable : variables) {
    if (!variable->value()) return variable->UninitializedError();
    values[variable->name()] = variable->value();
  }
  RETURN_IF_ERROR(meanwhile(values));
  return values;
}

absl::StatusOr<Saved> Save(Session& session, const Files& files, const SaveOptions& options,
                           const StopToken& stop) {
  RETURN_IF_ERROR(CheckOptions(options));
  RETURN_IF_ERROR(files.Check(options.path));
  Handles handles =
      VariablesOf(session, options.handles.empty() ? session.graph().nodes() : options.handles);
  if (options.handles.empty()) KeepCheckpointed(session.graph(), handles);
  ASSIGN_OR_RETURN(const std::vector<SessionTable> tables, ChooseTables(session, options));
  if (handles.empty() && tables.empty())
    return FailedPrecondition("the session has no variables to save");
  if (options.global_step != nullptr) handles.push_back(options.global_step);
  Positions positions;
  ASSIGN_OR_RETURN(NamedTensors values, Snapshot(session, handles, stop, [&](NamedTensors& taken) {
                     positions = RandomPositions(session);
                     return AddEntries(tables, taken);
                   }));
  std::optional<int64_t> step = options.step;
  if (options.global_step != nullptr) {
    ASSIGN_OR_RETURN(step, StepIn(*options.global_step, values[StoredName(*options.global_step)]));
  }
  if (step.value_or(0) < 0) return InvalidArgument("a checkpoint's number cannot be ", *step);
  // A table is two tensors.
  Saved saved{options.path, std::ssize(values) - std::ssize(tables)};
  for (const auto& [key, value] : values) saved.bytes += value.byte_size();

  if (options.format == CheckpointFormat::kSafetensors) {
    RETURN_IF_ERROR(WriteSafetensors(files, saved.path, values, stop));
  } else if (options.format == CheckpointFormat::kTensorStream) {
    RETURN_IF_ERROR(WriteTensorStreamFolder(files, saved.path, values, step, stop));
  } else {
    if (step) absl::StrAppend(&saved.path, "-", *step);
    std::optional<compat::SessionState> state;
    if (options.handles.empty()) EncodePositions(session.graph(), positions, state.emplace());
    RETURN_IF_ERROR(
        WriteBundle(files, saved.path, std::move(values), std::move(state), options.keep, stop));
  }
  return saved;
}

}  // namespace tensorweir
