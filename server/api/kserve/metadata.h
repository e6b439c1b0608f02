// Implements the calls that describe the server and its models, for gRPC and REST alike.
#pragma once

#include "server/models/serving.h"
#include "server/rpc/dispatcher.h"
#include "tensorweir/compat/inference.pb.h"

namespace tensorweir::kserve {

bool IsServerReady(const Serving& serving, const Dispatcher& dispatcher);
inference::ServerMetadataResponse ServerMetadata();

absl::StatusOr<inference::ModelMetadataResponse> ModelMetadata(
    const Serving& serving, const Tenant& caller, const inference::ModelRequest& request);
absl::StatusOr<inference::ModelConfig> ModelConfig(const Serving& serving, const Tenant& caller,
                                                   const inference::ModelRequest& request);
// The figures are those of the caller's own calls, or for an administrator those of all tenants.
absl::StatusOr<inference::ModelStatisticsResponse> ModelStatistics(
    const Serving& serving, const Tenant& caller, const inference::ModelRequest& request);

}  // namespace tensorweir::kserve
