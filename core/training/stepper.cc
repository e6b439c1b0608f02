#include "core/training/stepper.h"

namespace tensorweir {
namespace {

double MeanOf(const Tensor& x) {
  double sum = 0;
  for (int64_t i = 0, size = x.size(); i < size; ++i) sum += x.AsDouble(i);
  return sum / static_cast<double>(x.size());
}

}  // namespace

Stepper::Stepper(Session& session, const StepSpec& spec)
    : session_(session), spec_(spec), request_(spec.request), means_(request_.fetches.size()) {
  // The check waits for all of a step but its updates, which can overlap with the next step's
  // feeds.
  request_.runs_ahead = request_.checks_updates;
  for (const Column& column : spec.columns) pickers_.emplace_back(column);
}

absl::Status Stepper::PickRows(std::span<const int64_t> rows) {
  request_.feeds.resize(spec_.request.feeds.size());
  for (size_t i = 0; i < pickers_.size(); ++i) {
    ASSIGN_OR_RETURN(request_.feeds[i].value, pickers_[i].Pick(rows));
  }
  return absl::OkStatus();
}

RunResult Stepper::Stage(std::span<const int64_t> rows, const StopToken& stop) {
  RETURN_IF_ERROR(PickRows(rows));
  return session_.Run({request_.feeds, {spec_.staged.begin(), spec_.staged.end()}}, stop);
}

absl::Status Stepper::RunStep(std::span<const int64_t> rows, bool with_extras,
                              const StopToken& caller) {
  const StopToken stop = caller.ForRun();
  ASSIGN_OR_RETURN(PreparedRun run, PrepareStep(rows, with_extras, stop));
  return ExecuteStep(run, stop);
}

absl::StatusOr<PreparedRun> Stepper::PrepareStep(std::span<const int64_t> rows, bool with_extras,
                                                 const StopToken& stop) {
  // The first step has shown where they are needed, and a lone step would not repay the copy.
  if (steps_++ == 1) MoveColumnsToFeedDevices();
  if (spec_.staged.empty()) {
    RETURN_IF_ERROR(PickRows(rows));
  } else {
    ASSIGN_OR_RETURN(const std::vector<Tensor> values, Stage(rows, stop));
    for (size_t i = 0; i < values.size(); ++i)
      request_.feeds.push_back({spec_.staged[i], values[i]});
  }
  request_.fetches.resize(means_.size());
  if (with_extras) std::ranges::copy(spec_.extras, std::back_inserter(request_.fetches));
  results_.clear();  // One may be a variable's value, which could then not be updated in place.
  return session_.Prepare(request_, stop);
}

absl::Status Stepper::ExecuteStep(PreparedRun& run, const StopToken& stop) {
  if (steps_ == 1) {
    feed_devices_ = run.plan().argument_devices;
    for (const VariableUse& use : run.plan().variables) {
      if (use.writes) written_.push_back(use.variable);
    }
  }
  ASSIGN_OR_RETURN(results_, run.Execute(request_, stop));
  std::ranges::transform(std::span(results_).first(means_.size()), means_.begin(), MeanOf);
  return absl::OkStatus();
}

void Stepper::MoveColumnsToFeedDevices() {
  for (size_t i = 0; i < std::min(pickers_.size(), feed_devices_.size()); ++i) {
    if (feed_devices_[i] != kHost) pickers_[i].MoveTo(*session_.evaluators()[feed_devices_[i]]);
  }
}

}  // namespace tensorweir
