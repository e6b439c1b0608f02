// Learning-rate schedules and gradient clipping, which all optimizers share.
#pragma once

#include "core/autodiff/optimizers.h"

namespace tensorweir {

// These return INVALID_ARGUMENT, naming the setting, if it is out of range.
absl::Status RequireNonNegative(std::string_view name, double value);
absl::Status RequirePositive(std::string_view name, double value);
absl::Status RequireDecay(std::string_view name, double value);

// Returns the factor of the learning rate after `step` steps. Both are float64 scalars.
absl::StatusOr<Expr> ScheduleFactor(const Schedule& schedule, const Expr& step);

// Scales the gradients down as the optimizer's two norms say.
absl::Status ClipGradients(const Optimizer& optimizer, std::span<VariableUpdate> updates);

}  // namespace tensorweir
