#include "core/ops/ml/host_work.h"

namespace tensorweir {

// The compiler estimates a host function by the sizes of its inputs, and a plan that looks short
// runs on the polling thread. So a long function gets one more input, which it does not read.
absl::Status ComputeCostly(Lowering& l, double steps, HostFunction function) {
  constexpr double kStepsPerElement = 4;
  constexpr double kNegligibleSteps = 1 << 16;
  if (steps < kNegligibleSteps) return l.Compute(std::move(function));
  const double elements = std::min<double>(steps, Pacer::kStepsBetweenStops) / kStepsPerElement;
  const Array ballast = Full(l.emitter(), DType::kBool, {static_cast<int64_t>(elements)}, 0);
  std::vector<TensorType> types;
  for (int i = 0; i < l.num_outputs(); ++i)
    types.push_back({l.inferred(i).dtype, l.output_shape(i)});
  const std::vector<Array> results =
      l.RunOnHost(std::move(function), {l.input(0), ballast}, std::move(types));
  for (int i = 0; i < l.num_outputs(); ++i) RETURN_IF_ERROR(l.Set(results[i], i));
  return absl::OkStatus();
}

}  // namespace tensorweir
