// The full names of the gRPC services, which health checks may ask about.
#pragma once

#include <string_view>

namespace tensorweir {

inline constexpr std::string_view kGraphService = "tensorweir.v1.GraphService";
inline constexpr std::string_view kMasterService = "tensorflow.MasterService";
inline constexpr std::string_view kPredictionService = "tensorflow.serving.PredictionService";
inline constexpr std::string_view kModelService = "tensorflow.serving.ModelService";
inline constexpr std::string_view kInferenceService = "inference.GRPCInferenceService";

}  // namespace tensorweir
