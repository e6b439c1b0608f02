// Routes the requests of TensorFlow Serving's REST API.
#pragma once

#include "server/models/serving.h"
#include "server/rpc/rest_call.h"

namespace tensorweir {

// The arguments must outlive the result.
absl::StatusOr<RestCall> RouteTfServing(Serving& serving, const HttpRequest& request);

}  // namespace tensorweir
