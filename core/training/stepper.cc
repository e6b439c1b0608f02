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
  for (size_t i = 0; i < spec.column_feeds; ++i) pickers_.emplace_back(request_.feeds[i].value);
}

absl::Status Stepper::RunStepWithin(const Session::Enclosure& enclosure,
                                    std::span<const int64_t> rows, bool with_extras,
                                    const StopToken& stop) {
  // The first step has shown where they are needed, and a lone step would not repay the copy.
  if (steps_++ == 1) MoveColumnsToTheirTakers();
  for (size_t i = 0; i < pickers_.size(); ++i) {
    ASSIGN_OR_RETURN(request_.feeds[i].value, pickers_[i].Pick(rows));
  }
  request_.fetches.resize(means_.size());
  if (with_extras) std::ranges::copy(spec_.extras, std::back_inserter(request_.fetches));
  results_.clear();  // One may be a variable's value, which could then not be updated in place.
  ASSIGN_OR_RETURN(results_, session_.Run(request_, stop, enclosure));
  std::ranges::transform(std::span(results_).first(means_.size()), means_.begin(), MeanOf);
  return absl::OkStatus();
}

void Stepper::MoveColumnsToTheirTakers() {
  const std::vector<Evaluator*> takers = session_.TakersOfFeeds(request_);
  for (size_t i = 0; i < pickers_.size(); ++i) {
    if (takers[i] != nullptr) pickers_[i].MoveTo(*takers[i]);
  }
}

}  // namespace tensorweir
