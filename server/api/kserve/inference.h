// Runs an inference request, however its tensors travel.
#pragma once

#include "server/models/serving.h"
#include "server/support/deferred_work.h"
#include "tensorweir/compat/inference.pb.h"

namespace tensorweir::kserve {

// An InputDecoder returns the elements of the request's input number `index`, which has `type`.
using InputDecoder = absl::FunctionRef<absl::StatusOr<Tensor>(int index, const TensorType& type)>;
// An OutputEncoder is given the value of each of the response's outputs, in their order.
using OutputEncoder = absl::AnyInvocable<void(const Tensor&)>;

// Decodes the inputs, and runs the model as BeginRun does. It fills `response` but for the outputs'
// elements. `request` and `response` must outlive the work that is left.
DeferredWork BeginInference(const Serving& serving, Tenant& tenant,
                            const inference::ModelInferRequest& request, InputDecoder decode,
                            inference::ModelInferResponse& response, OutputEncoder encode);

}  // namespace tensorweir::kserve
