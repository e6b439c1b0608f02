#include "core/formats/checkpoints/bundle_index.h"
#include "core/graph/variables.h"
#include "core/runtime/models.h"

namespace tensorweir {
namespace {

// With the model's assets fed, as TensorFlow's loader runs it.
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

}  // namespace

absl::Status StartModel(Session& session, Model& model, RestoreOptions restore,
                        const StopToken& stop) {
  RETURN_IF_ERROR(model.defect);
  const bool is_saved_model = model.needs == Model::Needs::kSignatures;
  const bool has_saver = !model.saver.restore_op_name().empty();
  if (is_saved_model) {
    if (has_saver) RETURN_IF_ERROR(RunSaver(session, model, model.checkpoint, stop));
    if (!model.init_op.empty())
      RETURN_IF_ERROR(RunStage(session, model, {.targets = {model.init_op}}, stop));
  } else if (restore.path.empty()) {
    restore.path = model.checkpoint;
  }
  // Only a graph's own saver knows how its variables were renamed or partitioned.
  if (!is_saved_model && has_saver && !restore.path.empty() && restore.keys.empty() &&
      !restore.allow_missing) {
    ASSIGN_OR_RETURN(const auto checkpoint, OpenCheckpoint(session.files(), restore.path));
    if (IsBundle(session.files(), checkpoint->path)) {
      RETURN_IF_ERROR(RunSaver(session, model, checkpoint->path, stop));
      restore.path.clear();
    }
  }
  session.ClearCache();
  if (!restore.path.empty()) {
    ASSIGN_OR_RETURN(const Restored restored, Restore(session, restore, stop));
    for (const Node* handle : restored.missing)
      model.warnings.push_back("the checkpoint lacks the variable " + Quote(DeclaredName(*handle)));
  }
  // A SavedModel's initializers would only hide that a trained value is missing.
  for (const Node* handle : is_saved_model ? Handles() : AllHandles(session.graph())) {
    const absl::Status status =
        Initialize(session, {handle}, /*only_uninitialized=*/true, stop).status();
    RETURN_IF_ERROR(stop.Check());
    if (session.FindVariable(*handle)->type()) continue;
    model.warnings.push_back(
        absl::StrCat("variable ", Quote(DeclaredName(*handle)),
                     " has no value: ", status.ok() ? "it has no initializer" : status.message()));
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
