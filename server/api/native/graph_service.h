// Makes GraphService, the native API.
#pragma once

#include <memory>

#include "server/models/serving.h"
#include "server/rpc/service.h"

namespace tensorweir {

// The arguments must outlive the result.
std::unique_ptr<Service> MakeGraphService(Serving& serving, Dispatcher& dispatcher);

}  // namespace tensorweir
