// The gRPC services. Each only translates between its messages and the sessions or the models.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "server/rpc/service.h"

namespace tensorweir {

struct Serving;

inline constexpr std::string_view kGraphService = "tensorweir.v1.GraphService";
inline constexpr std::string_view kMasterService = "tensorflow.MasterService";
inline constexpr std::string_view kPredictionService = "tensorflow.serving.PredictionService";
inline constexpr std::string_view kModelService = "tensorflow.serving.ModelService";

// The arguments must outlive the results.
std::unique_ptr<Service> MakeGraphService(Serving& serving, Dispatcher& dispatcher);
std::unique_ptr<Service> MakePredictionService(Serving& serving, Dispatcher& dispatcher);
std::unique_ptr<Service> MakeModelService(Serving& serving, Dispatcher& dispatcher);
// One service for each of MasterService's two names.
std::vector<std::unique_ptr<Service>> MakeMasterServices(Tenants& tenants, Dispatcher& dispatcher);
std::unique_ptr<Service> MakeHealthService(Serving& serving, Dispatcher& dispatcher);

}  // namespace tensorweir
