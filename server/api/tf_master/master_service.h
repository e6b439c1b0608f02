// Registers TensorFlow's MasterService, which TensorFlow's own clients call.
#pragma once

#include <memory>

#include "server/rpc/service.h"

namespace tensorweir {

// Makes one service for each of MasterService's two names. The arguments must outlive them.
std::vector<std::unique_ptr<Service>> MakeMasterServices(Tenants& tenants, Dispatcher& dispatcher);

}  // namespace tensorweir
