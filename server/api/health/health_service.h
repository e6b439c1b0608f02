// Implements gRPC's standard health service.
#pragma once

#include <memory>

#include "server/models/serving.h"
#include "server/rpc/service.h"

namespace tensorweir {

// The arguments must outlive the result.
std::unique_ptr<Service> MakeHealthService(Serving& serving, Dispatcher& dispatcher);

}  // namespace tensorweir
