#include "server/api/native/handlers.h"
#include "server/api/native/serving_handlers.h"
#include "server/services.h"

namespace tensorweir {
namespace {

// A handler takes all the sessions or the one named, and a StopToken if it runs ops.
absl::Status Route(Sessions& sessions, auto& request, auto& response, const StopToken& stop) {
  if constexpr (requires { Handle(sessions, request, response); }) {
    return Handle(sessions, request, response);
  } else if constexpr (requires { Handle(sessions, request, response, stop); }) {
    return Handle(sessions, request, response, stop);
  } else {
    ASSIGN_OR_RETURN(const auto open, sessions.Find(request.session()));
    if constexpr (requires { Handle(*open, request, response, stop); }) {
      return Handle(*open, request, response, stop);
    } else {
      return Handle(*open, request, response);
    }
  }
}

void AddUnaryMethods(Service& service) {
  service.AddInline<v1::RunRequest, v1::RunResponse>(
      "Run", [](Tenant& tenant, v1::RunRequest& request, v1::RunResponse& response) {
        return BeginRun(tenant.sessions, request, response);
      });
  const auto route = [](Tenant& tenant, auto& request, auto& response, const StopToken& stop) {
    return Route(tenant.sessions, request, response, stop);
  };
  service.AddPooled<v1::CreateSessionRequest, v1::CreateSessionResponse>("CreateSession", route);
  service.AddPooled<v1::ExtendGraphRequest, v1::ExtendGraphResponse>("ExtendGraph", route);
  service.AddPooled<v1::RunOpRequest, v1::RunOpResponse>("RunOp", route);
  service.AddPooled<v1::CloseSessionRequest, v1::CloseSessionResponse>("CloseSession", route);
  service.AddPooled<v1::ListSessionsRequest, v1::ListSessionsResponse>("ListSessions", route);
  service.AddPooled<v1::ListDevicesRequest, v1::ListDevicesResponse>("ListDevices", route);
  service.AddPooled<v1::ListOpsRequest, v1::ListOpsResponse>("ListOps", route);
  service.AddPooled<v1::GetGraphRequest, v1::GetGraphResponse>("GetGraph", route);
  service.AddPooled<v1::GetNodesRequest, v1::GetNodesResponse>("GetNodes", route);
  service.AddPooled<v1::TraverseRequest, v1::TraverseResponse>("Traverse", route);
  service.AddPooled<v1::SetShapeRequest, v1::SetShapeResponse>("SetShape", route);
  service.AddPooled<v1::MakeFunctionRequest, v1::MakeFunctionResponse>("MakeFunction", route);
  service.AddPooled<v1::ListCollectionsRequest, v1::ListCollectionsResponse>("ListCollections",
                                                                             route);
  service.AddPooled<v1::ClearCollectionRequest, v1::ClearCollectionResponse>("ClearCollection",
                                                                             route);
  service.AddPooled<v1::InitializeVariablesRequest, v1::InitializeVariablesResponse>(
      "InitializeVariables", route);
  service.AddPooled<v1::ListVariablesRequest, v1::ListVariablesResponse>("ListVariables", route);
  service.AddPooled<v1::ClearCacheRequest, v1::ClearCacheResponse>("ClearCache", route);
  service.AddPooled<v1::AddGradientsRequest, v1::AddGradientsResponse>("AddGradients", route);
  service.AddPooled<v1::MinimizeRequest, v1::MinimizeResponse>("Minimize", route);
  service.AddPooled<v1::DeleteDatasetRequest, v1::DeleteDatasetResponse>("DeleteDataset", route);
  service.AddPooled<v1::ApplyGradientsRequest, v1::MinimizeResponse>("ApplyGradients", route);
  service.AddPooled<v1::SaveRequest, v1::SaveResponse>("Save", route);
  service.AddPooled<v1::RestoreRequest, v1::RestoreResponse>("Restore", route);
  service.AddPooled<v1::ProfileRequest, v1::ProfileResponse>("Profile", route);
  service.AddPooled<v1::RunRequest, v1::ExplainPlanResponse>("ExplainPlan", route);
  service.AddPooled<v1::GetFormulaRequest, v1::GetFormulaResponse>("GetFormula", route);
  service.AddPooled<v1::DrawGraphRequest, v1::DrawGraphResponse>("DrawGraph", route);
  service.AddPooled<v1::PinSessionRequest, v1::PinSessionResponse>("PinSession", route);
  service.AddPooled<v1::SetDurableRequest, v1::SetDurableResponse>("SetDurable", route);
}

void AddServingMethods(Service& service, Serving& serving) {
  service.AddInline<v1::PredictRequest, v1::PredictResponse>(
      "Predict", std::bind_front(BeginPredict, std::ref(serving)), Service::Drained::kLast);
  const auto route = [&](Tenant& tenant, auto& request, auto& response, const StopToken& stop) {
    return Handle(serving, tenant, request, response, stop);
  };
  service.AddPooled<v1::PublishRequest, v1::PublishResponse>("Publish", route);
  service.AddPooled<v1::UnpublishRequest, v1::UnpublishResponse>("Unpublish", route);
  service.AddPooled<v1::ListModelsRequest, v1::ListModelsResponse>("ListModels", route,
                                                                   Service::Drained::kLast);
  // Quick, so that it answers while the tenant's threads are all busy.
  service.AddInline<v1::GetUsageRequest, v1::GetUsageResponse>(
      "GetUsage", [route](Tenant& tenant, auto& request, auto& response) -> DeferredWork {
        RETURN_IF_ERROR(route(tenant, request, response, {}));
        return PooledWork();
      });
}

// The stream may idle, so a shutdown waits only for the run that is under way.
absl::Status RunEach(Tenant& tenant, Dispatcher& dispatcher, Stream& stream,
                     const StopToken& stop) {
  for (std::string session;;) {
    v1::RunRequest request;
    ASSIGN_OR_RETURN(const bool more, stream.Read(request));
    if (!more) return absl::OkStatus();
    if (request.session().empty()) request.set_session(session);
    session = request.session();
    RETURN_IF_ERROR(dispatcher.AsOpenCall([&] {
      v1::RunStreamResponse response;
      Tenant::CallScope scope(tenant, "a run of RunStream");
      const absl::Status status =
          scope.Work([&] { return Finish(BeginRun(tenant.sessions, request, response), stop); });
      scope.Record(status);
      response.set_error_code(status.raw_code());
      response.set_error_message(status.message());
      return stream.Write(response);
    }));
  }
}

auto ReaderOf(Stream& stream) {
  return [&](auto& message) { return stream.Read(message); };
}
auto WriterOf(Stream& stream) {
  return [&](const auto& message) { return stream.Write(message); };
}

void AddStreams(Service& service, Dispatcher& dispatcher) {
  service.AddStream(
      "RunStream",
      [&](Tenant& tenant, Stream& stream, const StopToken& stop) {
        return RunEach(tenant, dispatcher, stream, stop);
      },
      Service::Drained::kNo);
  service.AddStream("ReadVariable",
                    [&](Tenant& tenant, Stream& stream, const StopToken& stop) -> absl::Status {
                      v1::ReadVariableRequest request;
                      RETURN_IF_ERROR(stream.ReadRequest(request));
                      return ReadVariable(tenant.sessions, request, WriterOf(stream), stop);
                    });
  service.AddStream("WriteVariable",
                    [&](Tenant& tenant, Stream& stream, const StopToken& stop) -> absl::Status {
                      RETURN_IF_ERROR(WriteVariable(tenant.sessions, ReaderOf(stream), stop));
                      return stream.Write(v1::WriteVariableResponse());
                    });
  service.AddStream("UploadDataset",
                    [&](Tenant& tenant, Stream& stream, const StopToken&) -> absl::Status {
                      v1::UploadDatasetResponse response;
                      RETURN_IF_ERROR(UploadDataset(tenant.sessions, ReaderOf(stream), response));
                      return stream.Write(response);
                    });
  service.AddStream(
      "Train", [&](Tenant& tenant, Stream& stream, const StopToken& stop) -> absl::Status {
        v1::TrainRequest request;
        RETURN_IF_ERROR(stream.ReadRequest(request));
        return Train(tenant.sessions, request, WriterOf(stream), stop, dispatcher.draining());
      });
  service.AddStream("Load",
                    [&](Tenant& tenant, Stream& stream, const StopToken& stop) -> absl::Status {
                      v1::LoadResponse response;
                      RETURN_IF_ERROR(Load(tenant.sessions, ReaderOf(stream), response, stop));
                      return stream.Write(response);
                    });
  service.AddStream("Inspect",
                    [&](Tenant& tenant, Stream& stream, const StopToken&) -> absl::Status {
                      v1::ModelInfo info;
                      RETURN_IF_ERROR(Inspect(tenant.sessions, ReaderOf(stream), info));
                      return stream.Write(info);
                    });
  service.AddStream("Export",
                    [&](Tenant& tenant, Stream& stream, const StopToken& stop) -> absl::Status {
                      v1::ExportRequest request;
                      RETURN_IF_ERROR(stream.ReadRequest(request));
                      return Export(tenant.sessions, request, WriterOf(stream), stop);
                    });
  service.AddStream("Debug", [&](Tenant& tenant, Stream& stream, const StopToken& stop) {
    return Debug(tenant.sessions, ReaderOf(stream), WriterOf(stream), stop);
  });
}

}  // namespace

std::unique_ptr<Service> MakeGraphService(Serving& serving, Dispatcher& dispatcher) {
  auto service = std::make_unique<Service>(kGraphService, dispatcher, serving.tenants);
  AddUnaryMethods(*service);
  AddServingMethods(*service, serving);
  AddStreams(*service, dispatcher);
  return service;
}

}  // namespace tensorweir
