// The gRPC services. Each only translates between its messages and the sessions.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "server/service.h"
#include "server/sessions.h"

namespace tensorweir {

inline constexpr std::string_view kGraphService = "tensorweir.v1.GraphService";
inline constexpr std::string_view kMasterService = "tensorflow.MasterService";

// `sessions` and `dispatcher` must outlive the results.
std::unique_ptr<Service> MakeGraphService(Sessions& sessions, Dispatcher& dispatcher);
// One service for each of MasterService's two names.
std::vector<std::unique_ptr<Service>> MakeMasterServices(Sessions& sessions,
                                                         Dispatcher& dispatcher);
std::unique_ptr<Service> MakeHealthService(Dispatcher& dispatcher);

}  // namespace tensorweir
