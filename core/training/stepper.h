// Runs the single steps of a pass over a data set. A subclass can spread them over ranks.
#pragma once

#include "core/runtime/session.h"
#include "core/training/row_picker.h"

namespace tensorweir {

// Says what each step of a pass over a data set runs.
struct StepSpec {
  // Its first feeds are the values of `columns`, whole. Its fetches are numbers, of which the means
  // are wanted.
  RunRequest request;
  std::vector<Column> columns = {};
  std::vector<std::string_view> extras = {};  // These are fetched whole, and only by some steps.
  // A run of its own computes these tensors from the feeds, and the step is then fed them. So a
  // step whose shapes follow from its texts is compiled as one plan.
  std::vector<std::string> staged = {};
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
  // Returns the variables that the first step could write.
  std::span<const std::shared_ptr<Variable>> written() const { return written_; }

  // Returns the `staged` tensors of these rows.
  RunResult Stage(std::span<const int64_t> rows, const StopToken& stop);

 protected:
  // These are the two halves of RunStep.
  absl::StatusOr<PreparedRun> PrepareStep(std::span<const int64_t> rows, bool with_extras,
                                          const StopToken& stop);
  absl::Status ExecuteStep(PreparedRun& run, const StopToken& stop);
  std::span<double> mutable_means() { return means_; }

 private:
  void MoveColumnsToFeedDevices();
  absl::Status PickRows(std::span<const int64_t> rows);

  Session& session_;
  const StepSpec& spec_;
  RunRequest request_;
  std::vector<RowPicker> pickers_;
  int64_t steps_ = 0;
  std::vector<int> feed_devices_;  // These are the first plan's argument_devices.
  std::vector<std::shared_ptr<Variable>> written_;
  std::vector<Tensor> results_;
  std::vector<double> means_;
};

}  // namespace tensorweir
