// Makes the gRPC service of KServe's v2 protocol.
#pragma once

#include <memory>

#include "server/models/serving.h"
#include "server/rpc/service.h"

namespace tensorweir {

// The arguments must outlive the result.
std::unique_ptr<Service> MakeInferenceService(Serving& serving, Dispatcher& dispatcher);

}  // namespace tensorweir
