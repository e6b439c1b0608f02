// What decides how far a training step goes, whatever the optimizer.
#pragma once

#include "core/autodiff/optimizers.h"

namespace tensorweir {

// These name the setting if it is out of range.
absl::Status RequireNonNegative(std::string_view name, double value);
absl::Status RequirePositive(std::string_view name, double value);
absl::Status RequireDecay(std::string_view name, double value);

// The factor of the learning rate after `step` steps. Both are float64 scalars.
absl::StatusOr<Expr> ScheduleFactor(const Schedule& schedule, const Expr& step);

// Scales the gradients down as the optimizer's two norms say.
absl::Status ClipGradients(const Optimizer& optimizer, std::span<VariableUpdate> updates);

}  // namespace tensorweir
