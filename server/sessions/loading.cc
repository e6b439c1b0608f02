#include "server/sessions/loading.h"

#include "absl/strings/str_replace.h"
#include "core/storage/models.h"
#include "server/sessions/requests.h"

namespace tensorweir {
namespace {

// Only assets are read after loading.
void KeepOnlyAssets(const TemporaryFolder& folder, const Model& model) {
  const Files files(folder.path());
  absl::flat_hash_set<std::string_view> assets;
  for (const Model::Asset& asset : model.assets) assets.insert(BaseName(asset.name));
  for (const std::string& name : files.ListAll("").value_or(std::vector<std::string>())) {
    if (!assets.contains(BaseName(name))) files.Remove(name);
  }
}

}  // namespace

std::string PathAmong(const Uploaded& uploaded, const std::string& path) {
  return uploaded == nullptr || path.empty() ? path : Files::kUploaded + path;
}

absl::Status InClientsNames(const absl::Status& status) {
  return WithMessage(
      status, absl::StrReplaceAll(status.message(), {{absl::StrCat("'", Files::kUploaded), "'"}}));
}

absl::StatusOr<ModelSource> SourceOf(const v1::LoadRequest& request, const Uploaded& uploaded) {
  if (request.max_length() < 0) return InvalidArgument("`max_length` must not be negative");
  ModelSource source{.path = PathAmong(uploaded, request.path()),
                     .checkpoint = PathAmong(uploaded, request.checkpoint()),
                     .tags = {request.tags().begin(), request.tags().end()},
                     .max_length = request.max_length()};
  if (const auto& classes = request.head().classes(); request.has_head())
    source.head = NewHead{{classes.begin(), classes.end()}, request.seed()};
  return source;
}

absl::StatusOr<std::shared_ptr<OpenSession>> LoadSession(Sessions& sessions,
                                                         const v1::LoadRequest& request,
                                                         const ModelSource& source,
                                                         const Uploaded& uploaded,
                                                         const StopToken& stop) {
  // A file names the devices of the machine that it was made on.
  ASSIGN_OR_RETURN(
      auto open,
      sessions.Make({.allow_soft_placement = true,
                     .evaluators = {request.evaluators().begin(), request.evaluators().end()},
                     .uploaded = uploaded,
                     .data_parallel = request.data_parallel(),
                     .precision = request.precision()}));
  open->pinned = request.pinned();
  Graph& graph = open->session.graph();
  GraphEdit(graph).SetSeed(request.seed());
  ASSIGN_OR_RETURN(Model model, ReadModel(open->session.files(), source, graph));
  if (!request.allow_unknown_ops())
    RETURN_IF_ERROR(WithContext(CheckRunnable(model, graph), Quote(source.path)));
  RestoreOptions restore{.path = source.checkpoint, .allow_missing = request.allow_missing()};
  RETURN_IF_ERROR(AddKeys(graph, request.keys(), restore));
  const absl::Status started = StartModel(open->session, model, std::move(restore), stop);
  if (uploaded == nullptr) RETURN_IF_ERROR(CheckUnchanged(open->session.files(), model));
  RETURN_IF_ERROR(started);
  if (uploaded != nullptr) KeepOnlyAssets(*uploaded, model);
  open->model = std::make_shared<const Model>(std::move(model));
  RETURN_IF_ERROR(stop.Check());
  return open;
}

}  // namespace tensorweir
