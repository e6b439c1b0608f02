// Implements TensorFlow Serving's calls, with the status codes that its clients expect.
#pragma once

#include "server/models/query.h"

namespace tensorweir {

using ServablePtr = std::shared_ptr<const Servable>;

// Serves Predict. With `packs`, the outputs go in tensor_content.
DeferredWork Predict(Meter& meter, ServablePtr model, compat::PredictRequest& request,
                     compat::PredictResponse& response, bool packs);
// These two serve Classify and Regress.
DeferredWork Infer(Meter& meter, ServablePtr model, const compat::ExamplesRequest& request,
                   compat::ClassificationResponse& response);
DeferredWork Infer(Meter& meter, ServablePtr model, const compat::ExamplesRequest& request,
                   compat::RegressionResponse& response);
// Serves MultiInference. `model` is the one that the first task names.
absl::Status InferEach(Meter& meter, const ServablePtr& model,
                       const compat::MultiInferenceRequest& request,
                       compat::MultiInferenceResponse& response, const StopToken& stop);

absl::Status GetMetadata(const Servable& model, const compat::GetModelMetadataRequest& request,
                         compat::GetModelMetadataResponse& response);
absl::Status GetStatus(const ServedModel& model, const compat::ModelSpec& spec,
                       compat::GetModelStatusResponse& response);
void EncodeStatus(const absl::Status& status, compat::StatusProto& proto);

}  // namespace tensorweir
