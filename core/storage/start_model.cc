#include "core/formats/checkpoints/bundle_index.h"
#include "core/formats/models/extract.h"
#include "core/graph/variables.h"
#include "core/storage/initialized.h"
#include "core/storage/models.h"
#include "core/storage/tables.h"

namespace tensorweir {
namespace {

// Runs the request with the model's assets fed, as TensorFlow's loader does.
absl::Status RunStage(Session& session, const Model& model, RunRequest request,
                      const StopToken& stop) {
  for (const Model::Asset& asset : model.assets)
    request.feeds.push_back({asset.tensor, Tensor::Of<std::string>({}, {asset.path})});
  return session.Run(request, stop).status();
}

absl::Status RunSaver(Session& session, const Model& model, const std::string& bundle,
                      const StopToken& stop) {
  const RunRequest::Feed prefix{model.saver.filename_tensor_name(),
                                Tensor::Of<std::string>({}, {bundle})};
  return RunStage(session, model, {.feeds = {prefix}, .targets = {model.saver.restore_op_name()}},
                  stop);
}

void MarkLoadedVariables(Session& session) {
  const Handles handles = AllHandles(session.graph());
  GraphEdit edit(session.graph());
  for (const Node* handle : handles) {
    if (session.state().FindVariable(*handle)->type())
      edit.AddToCollection(kLoadedVariables, *handle);
  }
  edit.Commit();
}

// Returns the graph's tensors among those of a signature's inputs or outputs.
std::vector<Edge> EdgesOf(const Graph& graph,
                          const google::protobuf::Map<std::string, compat::TensorInfo>& side) {
  std::vector<Edge> edges;
  for (const auto& [key, info] : side) {
    for (const std::string& name : TensorsOf(info)) {
      if (const std::optional<Edge> edge = graph.TryTensor(name)) edges.push_back(*edge);
    }
  }
  return edges;
}

// A checkpoint of ours also has the tables that the graph's own saver leaves out.
absl::Status RestoreOtherTables(Session& session, const std::string& bundle,
                                const StopToken& stop) {
  RestoreOptions options{.path = bundle, .allow_missing = true};
  for (const DeclaredTable& table : DeclaredTables(session.graph())) {
    if (!table.has_saver) options.handles.push_back(table.handles[0]);
  }
  return options.handles.empty() ? absl::OkStatus() : Restore(session, options, stop).status();
}

// Adds warnings for a graph that came without a checkpoint. The `initialized` variables have only
// their initial values.
void WarnOfMissingWeights(Session& session, const Handles& initialized, Model& model) {
  constexpr std::string_view kCause = "the graph came without a checkpoint, so ";
  if (initialized.size() == 1) {
    model.warnings.push_back(absl::StrCat(kCause, "variable ", Quote(DeclaredName(*initialized[0])),
                                          " has its initial value, and no trained one"));
  } else if (!initialized.empty()) {
    model.warnings.push_back(absl::StrCat(kCause, Quote(DeclaredName(*initialized[0])), " and ",
                                          initialized.size() - 1,
                                          " more have their initial values, and no trained ones"));
  }
  const std::vector<SessionTable> tables = TablesOf(session);
  if (tables.empty()) return;
  const NodeSet filled = UsesOfTables(session.graph(), session.graph().nodes()).filled;
  for (const SessionTable& table : tables) {
    if (!table.IsIn(filled) && table.entries->size() == 0)
      model.warnings.push_back(absl::StrCat(kCause, "table ", table.Title(), " has no entries"));
  }
}

}  // namespace

absl::Status CheckSignatures(Session& session, const Signatures& signatures) {
  for (const auto& [name, signature] : signatures) {
    std::vector<const Node*> roots;
    for (const Edge& edge : EdgesOf(session.graph(), signature.outputs()))
      roots.push_back(edge.node);
    RETURN_IF_ERROR(WithContext(
        CheckInitialized(session, NeededFor(roots, EdgesOf(session.graph(), signature.inputs()))),
        absl::StrCat("signature ", Quote(name), " cannot run")));
  }
  return absl::OkStatus();
}

absl::Status StartModel(Session& session, Model& model, RestoreOptions restore,
                        const StopToken& stop) {
  RETURN_IF_ERROR(model.import_error);
  // Nobody else has the session yet, so its variables need no locks.
  for (const Node* handle : model.weights.empty() ? Handles() : AllHandles(session.graph()))
    session.state().FindVariable(*handle)->Assign(std::move(model.weights[StoredName(*handle)]));
  model.weights.clear();
  const bool is_saved_model = model.needs == Model::Needs::kSignatures;
  const bool has_saver = !model.saver.restore_op_name().empty();
  if (is_saved_model) {
    if (has_saver) RETURN_IF_ERROR(RunSaver(session, model, model.checkpoint, stop));
    if (!model.init_op.empty())
      RETURN_IF_ERROR(RunStage(session, model, {.targets = {model.init_op}}, stop));
  } else if (restore.path.empty()) {
    restore.path = model.checkpoint;
  }
  const bool has_weights = is_saved_model || !restore.path.empty();
  // Only a graph's own saver knows how its variables were renamed or partitioned.
  if (!is_saved_model && has_saver && !restore.path.empty() && restore.keys.empty() &&
      !restore.allow_missing) {
    ASSIGN_OR_RETURN(const auto checkpoint, OpenCheckpoint(session.files(), restore.path));
    if (IsBundle(session.files(), checkpoint->path)) {
      RETURN_IF_ERROR(RunSaver(session, model, checkpoint->path, stop));
      RETURN_IF_ERROR(RestoreOtherTables(session, checkpoint->path, stop));
      restore.path.clear();
    }
  }
  session.ClearCache();
  if (!restore.path.empty()) {
    ASSIGN_OR_RETURN(const Restored restored, Restore(session, restore, stop));
    for (const Node* handle : restored.missing) {
      model.warnings.push_back(absl::StrCat("the checkpoint lacks the ",
                                            NamesTable(*handle) ? "table " : "variable ",
                                            Quote(DeclaredName(*handle))));
    }
  }
  MarkLoadedVariables(session);
  // A SavedModel's initializers would only hide that a trained value is missing.
  Handles initialized;
  for (const Node* handle : is_saved_model ? Handles() : AllHandles(session.graph())) {
    const absl::StatusOr<Handles> done =
        Initialize(session, {handle}, /*only_uninitialized=*/true, stop);
    const absl::Status& status = done.status();
    if (done.ok() && !done->empty()) initialized.push_back(handle);
    RETURN_IF_ERROR(stop.Check());
    if (session.state().FindVariable(*handle)->type()) continue;
    model.warnings.push_back(
        absl::StrCat("variable ", Quote(DeclaredName(*handle)),
                     " has no value: ", status.ok() ? "it has no initializer" : status.message()));
  }
  if (!has_weights) WarnOfMissingWeights(session, initialized, model);
  if (const absl::Status status = CheckSignatures(session, model.signatures); !status.ok())
    model.warnings.emplace_back(status.message());
  return absl::OkStatus();
}

void FreezeIfReadOnly(Session& session, const Signatures& signatures) {
  std::vector<const Node*> roots;
  for (const auto& [name, signature] : signatures) {
    for (const auto& [key, output] : signature.outputs()) {
      for (const std::string& tensor : TensorsOf(output)) {
        if (const Node* node = session.graph().TryTarget(tensor)) roots.push_back(node);
      }
    }
  }
  const NodeSet needed = Upstream(roots, /*control_edges=*/true);
  const auto writes = [](const Node* node) {
    return node->op != nullptr && node->op->effect == Effect::kWrites;
  };
  if (std::ranges::any_of(WithCallees(session.graph(), {needed.begin(), needed.end()}), writes))
    return;
  for (const auto& [name, variable] : session.state().variables().variables()) variable->Freeze();
}

}  // namespace tensorweir
