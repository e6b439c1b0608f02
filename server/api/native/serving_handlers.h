// The calls of GraphService that concern models and tenants.
#pragma once

#include "server/models/serving.h"
#include "server/support/deferred_work.h"
#include "tensorweir/v1/serving.pb.h"
#include "tensorweir/v1/tenants.pb.h"

namespace tensorweir {

DeferredWork BeginPredict(Serving& serving, Tenant& tenant, v1::PredictRequest& request,
                          v1::PredictResponse& response);
absl::Status Handle(Serving& serving, Tenant& tenant, const v1::PublishRequest& request,
                    v1::PublishResponse& response, const StopToken& stop);
absl::Status Handle(Serving& serving, Tenant& tenant, const v1::UnpublishRequest& request,
                    v1::UnpublishResponse& response, const StopToken& stop);
absl::Status Handle(Serving& serving, Tenant& tenant, const v1::ListModelsRequest& request,
                    v1::ListModelsResponse& response, const StopToken& stop);
absl::Status Handle(Serving& serving, Tenant& tenant, const v1::GetUsageRequest& request,
                    v1::GetUsageResponse& response, const StopToken& stop);

}  // namespace tensorweir
