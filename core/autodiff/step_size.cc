#include "core/autodiff/step_size.h"

#include <cmath>
#include <numbers>

namespace tensorweir {

namespace {

absl::Status Require(bool holds, std::string_view name, double value, std::string_view range) {
  if (holds && std::isfinite(value)) return absl::OkStatus();
  return InvalidArgument(name, " is ", value, ", but must be ", range);
}

Expr AtLeast(const Expr& x, double low) { return Op("Maximum", {x, ScalarLike(x, low)}); }
Expr AtMost(const Expr& x, double high) { return Op("Minimum", {x, ScalarLike(x, high)}); }

// Returns the squared L2 norm, as float64. Repeated rows are added up first, since that changes the
// norm.
Expr SquaredNorm(const Gradient& gradient) {
  Expr values = gradient.values;
  if (gradient.indices)
    values = Op("UnsortedSegmentSum", {values, Op("Unique", {gradient.indices}).output(1),
                                       Op("Size", {gradient.indices})});
  return 2 * Cast(Op("L2Loss", {values}), DType::kFloat64);
}

void Clip(std::span<VariableUpdate> updates, double limit) {
  std::vector<Expr> squares;
  for (const VariableUpdate& update : updates) squares.push_back(SquaredNorm(update.gradient));
  const Expr scale = limit / AtLeast(Op("Sqrt", {Op("AddN", squares)}), limit);
  for (VariableUpdate& update : updates)
    update.gradient.values = update.gradient.values * Cast(scale, update.gradient.values.dtype());
}

}  // namespace

absl::Status RequireNonNegative(std::string_view name, double value) {
  return Require(value >= 0, name, value, "finite and not negative");
}
absl::Status RequirePositive(std::string_view name, double value) {
  return Require(value > 0, name, value, "finite and above 0");
}
absl::Status RequireDecay(std::string_view name, double value) {
  return Require(value >= 0 && value < 1, name, value, "in [0, 1)");
}

absl::StatusOr<Expr> ScheduleFactor(const Schedule& schedule, const Expr& step) {
  const auto warmup = static_cast<double>(schedule.warmup_steps);
  RETURN_IF_ERROR(RequireNonNegative("warmup_steps", warmup));
  const Expr rise = AtMost((1 + step) / ScalarLike(step, std::max(warmup, 1.0)), 1);
  const auto progress = [&](int64_t steps) {
    return AtLeast(-warmup + step, 0) / ScalarLike(step, static_cast<double>(steps));
  };
  if (const auto* decay = std::get_if<Schedule::Exponential>(&schedule.decay)) {
    RETURN_IF_ERROR(RequirePositive("the decay's steps", static_cast<double>(decay->steps)));
    RETURN_IF_ERROR(RequirePositive("the decay's rate", decay->rate));
    return rise * Op("Pow", {ScalarLike(step, decay->rate),
                             decay->staircase ? Op("Floor", {progress(decay->steps)})
                                              : progress(decay->steps)});
  }
  if (const auto* decay = std::get_if<Schedule::Cosine>(&schedule.decay)) {
    RETURN_IF_ERROR(RequirePositive("the decay's steps", static_cast<double>(decay->steps)));
    RETURN_IF_ERROR(RequireNonNegative("the decay's floor", decay->floor));
    return rise * (decay->floor +
                   (1 - decay->floor) / 2 *
                       (1 + Op("Cos", {std::numbers::pi * AtMost(progress(decay->steps), 1)})));
  }
  if (const auto* decay = std::get_if<Schedule::Linear>(&schedule.decay)) {
    RETURN_IF_ERROR(RequirePositive("the decay's steps", static_cast<double>(decay->steps)));
    RETURN_IF_ERROR(RequireNonNegative("the decay's floor", decay->floor));
    return rise * (1 - (1 - decay->floor) * AtMost(progress(decay->steps), 1));
  }
  return rise;
}

absl::Status ClipGradients(const Optimizer& optimizer, std::span<VariableUpdate> updates) {
  RETURN_IF_ERROR(RequireNonNegative("clip_norm", optimizer.clip_norm));
  RETURN_IF_ERROR(RequireNonNegative("global_clip_norm", optimizer.global_clip_norm));
  for (size_t i = 0; i < updates.size() && optimizer.clip_norm > 0; ++i)
    Clip(updates.subspan(i, 1), optimizer.clip_norm);
  if (optimizer.global_clip_norm > 0) Clip(updates, optimizer.global_clip_norm);
  return absl::OkStatus();
}

}  // namespace tensorweir
