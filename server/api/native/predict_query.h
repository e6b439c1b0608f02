// Turns a PredictRequest into a query, for Predict, Profile and the console.
#pragma once

#include "server/models/query.h"
#include "server/tenants/tenant.h"
#include "tensorweir/v1/serving.pb.h"

namespace tensorweir::native {

// Finds the version that the request names, among the models that `caller` may use.
absl::StatusOr<std::shared_ptr<const Servable>> FindModel(const Models& models,
                                                          std::string_view caller,
                                                          const v1::PredictRequest& request);

// Does the same, for a use that shows the model's nodes and shapes, which those whom it is shared
// with may not see. The refusal says that they may not `verb` it.
absl::StatusOr<std::shared_ptr<const Servable>> FindOwnModel(const Models& models,
                                                             const Tenant& caller,
                                                             const v1::PredictRequest& request,
                                                             std::string_view verb);

// Makes a query of the request's signature, and feeds it the inputs, which it takes.
absl::StatusOr<Query> TakeQuery(std::shared_ptr<const Servable> model, v1::PredictRequest& request);

}  // namespace tensorweir::native
