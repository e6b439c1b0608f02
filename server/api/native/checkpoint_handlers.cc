// The handlers for saving and restoring checkpoints.
#include "core/formats/checkpoints/safetensors.h"
#include "core/formats/models/model.h"
#include "core/graph/variables.h"
#include "server/api/native/extensions.h"
#include "server/api/native/methods.h"
#include "tensorweir/v1/models.pb.h"

namespace tensorweir::native {
namespace {

absl::StatusOr<Handles> FindHandles(const Graph& graph, const Names& names) {
  Handles handles;
  for (std::string_view name : names) {
    ASSIGN_OR_RETURN(handles.emplace_back(), FindVariableOrTable(graph, name));
  }
  return handles;
}

absl::StatusOr<CheckpointFormat> FormatOf(const v1::SaveRequest& request) {
  switch (request.format()) {
    case v1::CHECKPOINT_FORMAT_UNSPECIFIED:
      if (absl::EndsWithIgnoreCase(request.path(), kSafetensorsSuffix))
        return CheckpointFormat::kSafetensors;
      RETURN_IF_ERROR(CheckExtension(request.path(), kBundleFormat));
      return CheckpointFormat::kBundle;
    case v1::CHECKPOINT_BUNDLE:
      return CheckpointFormat::kBundle;
    case v1::CHECKPOINT_SAFETENSORS:
      return CheckpointFormat::kSafetensors;
    case v1::CHECKPOINT_TENSOR_STREAM:
      return CheckpointFormat::kTensorStream;
    default:
      return InvalidArgument("there is no checkpoint format ", static_cast<int>(request.format()));
  }
}

absl::Status Save(const CallContext& call, const v1::SaveRequest& request,
                  v1::SaveResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  const Graph& graph = open->session.graph();
  SaveOptions options{.path = request.path(), .keep = request.keep()};
  ASSIGN_OR_RETURN(options.format, FormatOf(request));
  ASSIGN_OR_RETURN(options.handles, FindHandles(graph, NamesIn(request.variables())));
  if (open->model != nullptr) options.init_op = open->model->init_op;
  if (request.has_step()) options.step = request.step();
  if (request.has_global_step()) {
    ASSIGN_OR_RETURN(options.global_step, FindHandle(graph, request.global_step()));
  }
  ASSIGN_OR_RETURN(const Saved saved,
                   Save(open->session, open->session.files(), options, call.stop));
  response.set_path(saved.path);
  response.set_variable_count(saved.variables);
  response.set_bytes(saved.bytes);
  return absl::OkStatus();
}

absl::Status Restore(const CallContext& call, const v1::RestoreRequest& request,
                     v1::RestoreResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  const Graph& graph = open->session.graph();
  RestoreOptions options{.path = request.path(), .allow_missing = request.allow_missing()};
  ASSIGN_OR_RETURN(options.handles, FindHandles(graph, NamesIn(request.variables())));
  RETURN_IF_ERROR(AddKeys(graph, request.keys(), options));
  ASSIGN_OR_RETURN(const Restored restored, Restore(open->session, options, call.stop));
  response.set_path(AsText(restored.path));
  if (restored.step) response.set_step(*restored.step);
  for (const Node* handle : restored.variables) response.add_variables(DeclaredName(*handle));
  for (const Node* handle : restored.missing) response.add_missing(DeclaredName(*handle));
  for (const std::string& key : restored.unused_keys) response.add_unused_keys(AsText(key));
  return absl::OkStatus();
}

}  // namespace

void AddCheckpointMethods(Methods& methods) {
  methods.Add("Save", Save);
  methods.Add("Restore", Restore);
}

}  // namespace tensorweir::native
