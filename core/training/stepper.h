// Runs the single steps of a pass over a data set. A subclass can spread them over ranks.
#pragma once

#include "core/runtime/session.h"
#include "core/training/row_picker.h"

namespace tensorweir {

// Says what each step of a pass over a data set runs.
struct StepSpec {
  // Its first feeds are the columns, whole. Its fetches are numbers, of which the means are wanted.
  RunRequest request;
  size_t column_feeds = 0;
  std::vector<std::string_view> extras = {};  // These are fetched whole, and only by some steps.
};

// Runs a step on some rows at a time.
class Stepper {
 public:
  // `session` and `spec` must outlive the stepper.
  Stepper(Session& session, const StepSpec& spec);
  virtual ~Stepper() = default;

  virtual absl::Status RunStep(std::span<const int64_t> rows, bool with_extras,
                               const StopToken& caller);

  Session& session() const { return session_; }
  const StepSpec& spec() const { return spec_; }
  // These two return the results of the last step.
  std::span<const double> means() const { return means_; }
  std::span<const Tensor> extras() const { return std::span(results_).subspan(means_.size()); }

 protected:
  // These are the two halves of RunStep.
  absl::StatusOr<PreparedRun> PrepareStep(std::span<const int64_t> rows, bool with_extras,
                                          const StopToken& stop);
  absl::Status ExecuteStep(PreparedRun& run, const StopToken& stop);
  std::span<double> mutable_means() { return means_; }

 private:
  void MoveColumnsToFeedDevices();

  Session& session_;
  const StepSpec& spec_;
  RunRequest request_;
  std::vector<RowPicker> pickers_;
  int64_t steps_ = 0;
  std::vector<int> feed_devices_;  // These are the first plan's argument_devices.
  std::vector<Tensor> results_;
  std::vector<double> means_;
};

}  // namespace tensorweir
