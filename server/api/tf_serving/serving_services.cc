#include "server/api/tf_serving/serving_services.h"

#include "server/models/prediction.h"
#include "server/models/serving.h"
#include "server/rpc/service_names.h"

namespace tensorweir {

constexpr auto kQuery = Service::Drained::kLast;

std::unique_ptr<Service> MakePredictionService(Serving& serving, Dispatcher& dispatcher) {
  auto service = std::make_unique<Service>(kPredictionService, dispatcher, serving.tenants);
  const auto find = [&](const Tenant& tenant, const auto& request) {
    return serving.models.Find(tenant.settings.name, request.model_spec());
  };
  service->AddInline<compat::PredictRequest, compat::PredictResponse>(
      "Predict",
      [&serving, find](Tenant& tenant, auto& request, auto& response) -> DeferredWork {
        ASSIGN_OR_RETURN(ServablePtr model, find(tenant, request));
        return Predict(tenant.meter, std::move(model), request, response, serving.packs_outputs);
      },
      kQuery);
  const auto infer = [find](Tenant& tenant, auto& request, auto& response) -> DeferredWork {
    ASSIGN_OR_RETURN(ServablePtr model, find(tenant, request));
    return Infer(tenant.meter, std::move(model), request, response);
  };
  service->AddInline<compat::ExamplesRequest, compat::ClassificationResponse>("Classify", infer,
                                                                              kQuery);
  service->AddInline<compat::ExamplesRequest, compat::RegressionResponse>("Regress", infer, kQuery);
  service->AddPooled<compat::MultiInferenceRequest, compat::MultiInferenceResponse>(
      "MultiInference",
      [find](Tenant& tenant, auto& request, auto& response, const StopToken& stop) -> absl::Status {
        if (request.tasks().empty()) return InvalidArgument("the request has no tasks");
        ASSIGN_OR_RETURN(const ServablePtr model, find(tenant, request.tasks(0)));
        return InferEach(tenant.meter, model, request, response, stop);
      },
      kQuery);
  service->AddPooled<compat::GetModelMetadataRequest, compat::GetModelMetadataResponse>(
      "GetModelMetadata",
      [find](Tenant& tenant, auto& request, auto& response, const StopToken&) -> absl::Status {
        ASSIGN_OR_RETURN(const ServablePtr model, find(tenant, request));
        return GetMetadata(*model, request, response);
      },
      kQuery);
  return service;
}

std::unique_ptr<Service> MakeModelService(Serving& serving, Dispatcher& dispatcher) {
  auto service = std::make_unique<Service>(kModelService, dispatcher, serving.tenants);
  service->AddPooled<compat::GetModelStatusRequest, compat::GetModelStatusResponse>(
      "GetModelStatus",
      [&](Tenant& tenant, auto& request, auto& response, const StopToken&) -> absl::Status {
        ASSIGN_OR_RETURN(const Models::Entry model,
                         serving.models.Find(tenant.settings.name, request.model_spec().name()));
        return GetStatus(*model, request.model_spec(), response);
      },
      kQuery);
  service->AddPooled<compat::ReloadConfigRequest, compat::ReloadConfigResponse>(
      "HandleReloadConfigRequest",
      [&](Tenant& tenant, auto& request, auto& response, const StopToken&) -> absl::Status {
        RETURN_IF_ERROR(CheckMayChangeModels(tenant));
        absl::Status status = serving.folders.ConfigureForClient(
            request.config(), tenant.sessions.defaults().data_dir);
        EncodeStatus(status, *response.mutable_status());
        return status;
      });
  return service;
}

}  // namespace tensorweir
