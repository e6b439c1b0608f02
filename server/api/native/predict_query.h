// Turns a PredictRequest into a query, for Predict and Profile.
#pragma once

#include "server/models/query.h"
#include "tensorweir/v1/serving.pb.h"

namespace tensorweir::native {

// Finds the version that the request names, among the models that `caller` may use.
absl::StatusOr<std::shared_ptr<const Servable>> FindModel(const Models& models,
                                                          std::string_view caller,
                                                          const v1::PredictRequest& request);

// Makes a query of the request's signature, and feeds it the inputs, which it takes.
absl::StatusOr<Query> TakeQuery(std::shared_ptr<const Servable> model, v1::PredictRequest& request);

}  // namespace tensorweir::native
