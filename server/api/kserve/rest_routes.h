// Routes the requests of KServe's v2 REST API.
#pragma once

#include "server/models/serving.h"
#include "server/rpc/dispatcher.h"
#include "server/rpc/rest_call.h"

namespace tensorweir {

// The arguments must outlive the result.
absl::StatusOr<RestCall> RouteKServe(Serving& serving, const Dispatcher& dispatcher,
                                     const HttpRequest& request);

}  // namespace tensorweir
