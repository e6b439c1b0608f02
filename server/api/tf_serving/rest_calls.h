// Implements the POST calls of TensorFlow Serving's REST API. Each takes the body of a request and
// returns that of its reply.
#pragma once

#include "server/models/prediction.h"
#include "server/support/json.h"

namespace tensorweir {

absl::StatusOr<std::string> PredictJson(Meter& meter, ServablePtr model, const json::Value& body,
                                        const StopToken& stop);
absl::StatusOr<std::string> ClassifyJson(Meter& meter, ServablePtr model, const json::Value& body,
                                         const StopToken& stop);
absl::StatusOr<std::string> RegressJson(Meter& meter, ServablePtr model, const json::Value& body,
                                        const StopToken& stop);

}  // namespace tensorweir
