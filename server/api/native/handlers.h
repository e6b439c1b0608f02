// What each of GraphService's calls does, apart from gRPC. Large parts of a request are taken out
// of it, not copied.
#pragma once

#include "core/storage/checkpoints.h"
#include "server/sessions/run_call.h"
#include "tensorweir/v1/inspection.pb.h"
#include "tensorweir/v1/models.pb.h"
#include "tensorweir/v1/structure.pb.h"
#include "tensorweir/v1/training.pb.h"
#include "tensorweir/v1/variables.pb.h"

namespace tensorweir {

// These two wait. A reader says whether there was another message. Both fail once the call is
// cancelled.
template <typename Message>
using Reader = absl::FunctionRef<absl::StatusOr<bool>(Message&)>;
template <typename Message>
using Writer = absl::FunctionRef<absl::Status(const Message&)>;

using Names = std::vector<std::string_view>;
inline Names NamesIn(const google::protobuf::RepeatedPtrField<std::string>& list) {
  return {list.begin(), list.end()};
}

// run_handlers.cc
using Outputs = google::protobuf::Map<std::string, v1::Tensor>;
DeferredWork BeginRun(Sessions& sessions, v1::RunRequest& request, Outputs& outputs,
                      v1::RunMetadata* metadata);
// For the replies of Run and RunStream.
DeferredWork BeginRun(Sessions& sessions, v1::RunRequest& request, auto& response) {
  return BeginRun(sessions, request, *response.mutable_outputs(),
                  request.trace() ? response.mutable_metadata() : nullptr);
}
absl::Status Handle(Sessions& sessions, v1::RunOpRequest& request, v1::RunOpResponse& response,
                    const StopToken& stop);
// Appends to `run`. The names stay in `feeds`.
absl::Status TakeFeeds(const Graph& graph, Outputs& feeds, RunRequest& run);
// The names stay in `request`.
absl::StatusOr<RunRequest> TakeRun(const Graph& graph, v1::RunRequest& request);
void EncodeOutputs(const v1::RunRequest& request, std::span<const Tensor> results,
                   Outputs& outputs);
// The tensor's own type, or else `expected`, or else one that suits its list.
absl::StatusOr<Tensor> TakeTensorOr(v1::Tensor& proto, DType expected);

// session_handlers.cc
absl::Status Handle(Sessions& sessions, v1::CreateSessionRequest& request,
                    v1::CreateSessionResponse& response, const StopToken& stop);
absl::Status Handle(Sessions& sessions, v1::ExtendGraphRequest& request,
                    v1::ExtendGraphResponse& response);
absl::Status Handle(Sessions& sessions, const v1::CloseSessionRequest& request,
                    v1::CloseSessionResponse& response);
absl::Status Handle(Sessions& sessions, const v1::SetDurableRequest& request,
                    v1::SetDurableResponse& response, const StopToken& stop);
absl::Status Handle(Sessions& sessions, const v1::ListSessionsRequest& request,
                    v1::ListSessionsResponse& response);
absl::Status Handle(Sessions& sessions, const v1::ListDevicesRequest& request,
                    v1::ListDevicesResponse& response);
absl::Status Handle(Sessions& sessions, const v1::ListOpsRequest& request,
                    v1::ListOpsResponse& response);

// The rest are given the session that the request names.
absl::Status Handle(OpenSession& open, const v1::PinSessionRequest& request,
                    v1::PinSessionResponse& response);
absl::Status Handle(OpenSession& open, const v1::ClearCacheRequest& request,
                    v1::ClearCacheResponse& response);

// structure_handlers.cc
absl::Status Handle(OpenSession& open, const v1::GetGraphRequest& request,
                    v1::GetGraphResponse& response);
absl::Status Handle(OpenSession& open, const v1::GetNodesRequest& request,
                    v1::GetNodesResponse& response);
absl::Status Handle(OpenSession& open, const v1::TraverseRequest& request,
                    v1::TraverseResponse& response);
absl::Status Handle(OpenSession& open, const v1::SetShapeRequest& request,
                    v1::SetShapeResponse& response);
absl::Status Handle(OpenSession& open, const v1::MakeFunctionRequest& request,
                    v1::MakeFunctionResponse& response);
absl::Status Handle(OpenSession& open, const v1::ListCollectionsRequest& request,
                    v1::ListCollectionsResponse& response);
absl::Status Handle(OpenSession& open, const v1::ClearCollectionRequest& request,
                    v1::ClearCollectionResponse& response);

// variable_handlers.cc
absl::Status Handle(OpenSession& open, const v1::InitializeVariablesRequest& request,
                    v1::InitializeVariablesResponse& response, const StopToken& stop);
absl::Status Handle(OpenSession& open, const v1::ListVariablesRequest& request,
                    v1::ListVariablesResponse& response);
absl::Status ReadVariable(Sessions& sessions, const v1::ReadVariableRequest& request,
                          Writer<v1::VariableChunk> write, const StopToken& stop);
absl::Status WriteVariable(Sessions& sessions, Reader<v1::WriteVariableRequest> read,
                           const StopToken& stop);

// training_handlers.cc
absl::Status Handle(OpenSession& open, const v1::AddGradientsRequest& request,
                    v1::AddGradientsResponse& response);
absl::Status Handle(OpenSession& open, const v1::MinimizeRequest& request,
                    v1::MinimizeResponse& response);
absl::Status Handle(OpenSession& open, const v1::ApplyGradientsRequest& request,
                    v1::MinimizeResponse& response);

// dataset_handlers.cc
absl::Status UploadDataset(Sessions& sessions, Reader<v1::UploadDatasetRequest> read,
                           v1::UploadDatasetResponse& response);
absl::Status Handle(Sessions& sessions, const v1::DeleteDatasetRequest& request,
                    v1::DeleteDatasetResponse& response);
absl::Status Train(Sessions& sessions, v1::TrainRequest& request, Writer<v1::TrainProgress> write,
                   const StopToken& stop, const std::atomic<bool>& draining);

// checkpoint_handlers.cc
absl::Status Handle(OpenSession& open, const v1::SaveRequest& request, v1::SaveResponse& response,
                    const StopToken& stop);
absl::Status Handle(OpenSession& open, const v1::RestoreRequest& request,
                    v1::RestoreResponse& response, const StopToken& stop);
absl::Status AddKeys(const Graph& graph,
                     const google::protobuf::Map<std::string, std::string>& keys,
                     RestoreOptions& options);

// load_handlers.cc
absl::Status Load(Sessions& sessions, Reader<v1::LoadRequest> read, v1::LoadResponse& response,
                  const StopToken& stop);
absl::Status Inspect(Sessions& sessions, Reader<v1::LoadRequest> read, v1::ModelInfo& info);

// export_handler.cc
absl::Status Export(Sessions& sessions, const v1::ExportRequest& request,
                    Writer<v1::FileChunk> write, const StopToken& stop);

// profile_handler.cc
absl::Status Handle(Sessions& sessions, v1::ProfileRequest& request, v1::ProfileResponse& response,
                    const StopToken& stop);

// debug_handler.cc
absl::Status Debug(Sessions& sessions, Reader<v1::DebugRequest> read, Writer<v1::DebugEvent> write,
                   const StopToken& stop);

// report_handlers.cc
absl::Status Handle(OpenSession& open, const v1::GetFormulaRequest& request,
                    v1::GetFormulaResponse& response);
absl::Status Handle(OpenSession& open, v1::DrawGraphRequest& request,
                    v1::DrawGraphResponse& response, const StopToken& stop);
absl::Status Handle(OpenSession& open, v1::RunRequest& request, v1::ExplainPlanResponse& response,
                    const StopToken& stop);

}  // namespace tensorweir
