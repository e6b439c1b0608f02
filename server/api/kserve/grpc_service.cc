#include "server/api/kserve/grpc_service.h"

#include "server/api/kserve/inference.h"
#include "server/api/kserve/metadata.h"
#include "server/api/kserve/repository.h"
#include "server/api/kserve/served_version.h"
#include "server/api/kserve/tensors.h"
#include "server/api/kserve/unsupported.h"
#include "server/rpc/encoded_fields.h"
#include "server/rpc/service_names.h"
#include "server/sessions/reply_charge.h"

namespace tensorweir {
namespace kserve {
namespace {

using inference::Empty;
using inference::ModelInferRequest;
using inference::ModelInferResponse;
using inference::ModelRequest;
using inference::RepositoryModelRequest;
using inference::RepositoryModelResponse;

constexpr auto kQuery = Service::Drained::kLast;

DeferredWork ModelInfer(const Serving& serving, Tenant& tenant, ModelInferRequest& request,
                        ModelInferResponse& response, OutputEncoder encode) {
  const auto decode = [&](int index, const TensorType& type) {
    return TakeInput(request, index, type);
  };
  return BeginInference(serving, tenant, request, decode, response, std::move(encode));
}

absl::Status ModelStreamInfer(const Serving& serving, Dispatcher& dispatcher, Tenant& tenant,
                              Stream& stream, const StopToken& stop) {
  for (;;) {
    ModelInferRequest request;
    ASSIGN_OR_RETURN(const bool came, stream.Read(request));
    if (!came) return absl::OkStatus();
    // A shutdown waits for a request of the stream, but not for a stream that is idle.
    RETURN_IF_ERROR(dispatcher.AsOpenCall([&] {
      Charge charge;
      const ReplyScope scope(charge);
      inference::ModelStreamInferResponse reply;
      ModelInferResponse& response = *reply.mutable_infer_response();
      const auto encode = [&](const Tensor& value) {
        absl::CopyCordToString(EncodeRaw(value), response.add_raw_output_contents());
      };
      const absl::Status status =
          Finish(ModelInfer(serving, tenant, request, response, encode), stop);
      if (!status.ok()) {
        reply.set_error_message(AsText(status.message()));
        response.Clear();
        response.set_id(request.id());
      }
      (*response.mutable_parameters())["triton_final_response"].set_bool_param(true);
      return stream.Write(reply);
    }));
  }
}

// Adds a method whose response is what describe(tenant, request) returns.
template <typename Request, typename Response>
void AddQuery(Service& service, std::string_view method, const auto& describe) {
  service.AddPooled<Request, Response>(
      method,
      [describe](Tenant& tenant, Request& request, Response& response,
                 const StopToken&) -> absl::Status {
        ASSIGN_OR_RETURN(response, absl::StatusOr<Response>(describe(tenant, request)));
        return absl::OkStatus();
      },
      kQuery);
}

void AddHealth(Service& service, Serving& serving, Dispatcher& dispatcher) {
  service.AddInline<Empty, inference::ServerLiveResponse>(
      "ServerLive",
      [](Tenant&, auto&, auto& response) {
        response.set_live(true);
        return PooledWork();
      },
      Service::Drained::kNo, Service::Public::kYes);
  service.AddInline<Empty, inference::ReadyResponse>(
      "ServerReady",
      [&](Tenant&, auto&, auto& response) {
        response.set_ready(IsServerReady(serving, dispatcher));
        return PooledWork();
      },
      Service::Drained::kNo, Service::Public::kYes);
  service.AddInline<ModelRequest, inference::ReadyResponse>(
      "ModelReady",
      [&](Tenant& tenant, auto& request, auto& response) {
        response.set_ready(FindServable(serving, tenant, request.name(), request.version()).ok());
        return PooledWork();
      },
      kQuery);
}

void AddMetadata(Service& service, Serving& serving) {
  AddQuery<Empty, inference::ServerMetadataResponse>(
      service, "ServerMetadata", [](Tenant&, Empty&) { return ServerMetadata(); });
  AddQuery<ModelRequest, inference::ModelMetadataResponse>(
      service, "ModelMetadata", std::bind_front(ModelMetadata, std::cref(serving)));
  AddQuery<ModelRequest, inference::ModelStatisticsResponse>(
      service, "ModelStatistics", std::bind_front(ModelStatistics, std::cref(serving)));
  service.AddPooled<ModelRequest, inference::ModelConfigResponse>(
      "ModelConfig",
      [&](Tenant& tenant, auto& request, auto& response, const StopToken&) -> absl::Status {
        ASSIGN_OR_RETURN(*response.mutable_config(), ModelConfig(serving, tenant, request));
        return absl::OkStatus();
      },
      kQuery);
}

void AddRepository(Service& service, Serving& serving) {
  AddQuery<inference::RepositoryIndexRequest, inference::RepositoryIndexResponse>(
      service, "RepositoryIndex", [&](Tenant& tenant, auto& request) {
        return RepositoryIndex(serving, tenant, request.ready());
      });
  for (const bool loads : {true, false}) {
    service.AddPooled<RepositoryModelRequest, RepositoryModelResponse>(
        loads ? "RepositoryModelLoad" : "RepositoryModelUnload",
        [&serving, loads](Tenant& tenant, auto& request, auto& response, const StopToken&) {
          const std::string& name =
              request.model_name().empty() ? request.repository_name() : request.model_name();
          response.set_model_name(name);
          response.set_done(true);
          return loads ? LoadModel(serving, tenant, name, KeysOf(request.parameters()))
                       : UnloadModel(serving, tenant, name);
        });
  }
}

void AddRefusals(Service& service) {
  const auto refuse = [&](std::string_view method, const absl::Status& why) {
    service.AddInline<Empty, Empty>(method, [why](Tenant&, Empty&, Empty&) { return why; });
  };
  for (const char* memory : {"System", "Cuda"}) {
    for (const char* verb : {"Status", "Register", "Unregister"})
      refuse(absl::StrCat(memory, "SharedMemory", verb), RefuseSharedMemory());
  }
  refuse("TraceSetting", RefuseTracing());
  refuse("LogSettings", RefuseLogSettings());
}

void AddInference(Service& service, Serving& serving, Dispatcher& dispatcher) {
  service.AddInlineWithTail<ModelInferRequest, ModelInferResponse>(
      "ModelInfer",
      [&](Tenant& tenant, ModelInferRequest& request, ModelInferResponse& response,
          absl::Cord& tail) {
        return ModelInfer(serving, tenant, request, response, [&tail](const Tensor& value) {
          AppendField(ModelInferResponse::kRawOutputContentsFieldNumber, EncodeRaw(value), tail);
        });
      },
      kQuery);
  service.AddStream("ModelStreamInfer",
                    std::bind_front(ModelStreamInfer, std::cref(serving), std::ref(dispatcher)),
                    Service::Drained::kNo);
}

}  // namespace
}  // namespace kserve

std::unique_ptr<Service> MakeInferenceService(Serving& serving, Dispatcher& dispatcher) {
  auto service = std::make_unique<Service>(kInferenceService, dispatcher, serving.tenants);
  kserve::AddHealth(*service, serving, dispatcher);
  kserve::AddMetadata(*service, serving);
  kserve::AddInference(*service, serving, dispatcher);
  kserve::AddRepository(*service, serving);
  kserve::AddRefusals(*service);
  return service;
}

}  // namespace tensorweir
