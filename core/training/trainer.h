// Steps through a data set inside the server. training.proto explains the settings.
#pragma once

#include "core/training/dataset.h"
#include "core/training/stepper.h"

namespace tensorweir {

struct TrainOptions {
  int64_t batch_size = 32;
  int64_t epochs = 0;
  int64_t steps = 0;
  bool shuffle = true;
  int64_t seed = 0;
  bool drop_remainder = false;
  int64_t report_every = 0;
  int64_t min_reports = 1;  // This applies if `report_every` is zero.
  int64_t first_step = 0;
  std::string initializer = {};  // This is for a step that has no columns, and reads iterators.
};

struct TrainProgress {
  int64_t step = 0;
  int64_t total_steps = 0;
  double epochs = 0;
  double seconds = 0;
  // These have each fetch's mean since the last report, and since the start.
  std::vector<double> recent;
  std::vector<double> overall;
  std::span<const Tensor> extras;
};

// Refuses options that are out of range, and fetches that have no mean.
absl::Status CheckOptions(const Graph& graph, const StepSpec& spec, const TrainOptions& options);
// Returns how many steps to take, if an epoch over so many rows has `per_epoch`.
absl::StatusOr<int64_t> CountSteps(const TrainOptions& options, int64_t rows, int64_t per_epoch);
// Returns the most epochs of iterators to take. It is INT64_MAX if only the steps are limited.
int64_t CountIteratedEpochs(const TrainOptions& options);
// Adds the step's number to its failure, and its rows if it met NaN or an infinity.
absl::Status AtStep(const absl::Status& status, int64_t step, const StepSpec& spec,
                    std::span<const int64_t> batch);

// Runs the steps, of which only those that are reported fetch the extras. Ends at the first error
// of a step, of `may_go_on`, which is asked before each, or of `report`.
absl::Status Train(Stepper& stepper, const TrainOptions& options, const StopToken& stop,
                   absl::FunctionRef<absl::Status()> may_go_on,
                   absl::FunctionRef<absl::Status(const TrainProgress&)> report);

}  // namespace tensorweir
