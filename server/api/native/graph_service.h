// Makes GraphService, the native API.
#pragma once

#include <memory>

#include "server/models/serving.h"
#include "server/rpc/service.h"

namespace tensorweir {

class Jobs;

// The arguments must outlive the result.
std::unique_ptr<Service> MakeGraphService(Serving& serving, Jobs& jobs, Dispatcher& dispatcher);

}  // namespace tensorweir
