// Makes TensorFlow Serving's two gRPC services, PredictionService and ModelService.
#pragma once

#include <memory>

#include "server/models/serving.h"
#include "server/rpc/service.h"

namespace tensorweir {

// The arguments must outlive the result.
std::unique_ptr<Service> MakePredictionService(Serving& serving, Dispatcher& dispatcher);
std::unique_ptr<Service> MakeModelService(Serving& serving, Dispatcher& dispatcher);

}  // namespace tensorweir
