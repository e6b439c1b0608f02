#include "core/training/trainer.h"

#include <cmath>

#include "absl/strings/str_join.h"
#include "core/ops/datasets/element.h"
#include "core/ops/support/dims.h"
#include "core/runtime/kept_arena.h"
#include "core/training/batches.h"
#include "core/training/iterated_steps.h"

namespace tensorweir {

namespace {

using Clock = StopToken::Clock;
constexpr std::chrono::milliseconds kReportInterval(250);

// Accumulates the means of the fetches, weighted by rows.
class Means {
 public:
  explicit Means(size_t count) : sums_(count) {}

  void Add(std::span<const double> values, size_t rows) {
    for (size_t i = 0; i < sums_.size(); ++i) sums_[i] += values[i] * static_cast<double>(rows);
    rows_ += static_cast<double>(rows);
  }
  bool empty() const { return rows_ == 0; }
  std::vector<double> Get() const {
    std::vector<double> means = sums_;
    for (double& mean : means) mean /= rows_;
    return means;
  }

 private:
  std::vector<double> sums_;
  double rows_ = 0;
};

// Keeps a training's progress, and reports it.
class Reporter {
 public:
  Reporter(const Stepper& stepper, const TrainOptions& options,
           absl::FunctionRef<absl::Status(const TrainProgress&)> report)
      : values_(stepper.means()),
        report_every_(options.report_every),
        report_(report),
        recent_(values_.size()),
        overall_(values_.size()) {}

  int64_t steps() const { return progress_.step; }
  bool IsNextStepDue() const {
    return report_every_ > 0 ? (steps() + 1) % report_every_ == 0
                             : Clock::now() - reported_ >= kReportInterval;
  }
  // Takes in the stepper's means, after a step on so many rows.
  void CountStep(size_t rows) {
    ++progress_.step;
    recent_.Add(values_, rows);
    overall_.Add(values_, rows);
  }
  absl::Status Send(int64_t total_steps, double epochs, std::span<const Tensor> extras) {
    reported_ = Clock::now();
    progress_.total_steps = total_steps;
    progress_.epochs = epochs;
    progress_.seconds = std::chrono::duration<double>(reported_ - start_).count();
    if (!recent_.empty()) progress_.recent = std::exchange(recent_, Means(values_.size())).Get();
    progress_.overall = overall_.Get();
    progress_.extras = extras;
    return report_(progress_);
  }

 private:
  const std::span<const double> values_;
  const int64_t report_every_;
  const absl::FunctionRef<absl::Status(const TrainProgress&)> report_;
  const Clock::time_point start_ = Clock::now();
  Clock::time_point reported_ = start_;
  Means recent_;
  Means overall_;
  TrainProgress progress_ = {};
};

// Names the rows of a step that met NaN or an infinity, and any of them that brought one along.
std::string DescribeRows(const StepSpec& spec, std::span<const int64_t> batch) {
  constexpr size_t kMaxListed = 64;
  Dims rows(batch.begin(), batch.end());
  std::ranges::sort(rows);
  const size_t listed = std::min(rows.size(), kMaxListed);
  std::string text = absl::StrCat(rows.size() == 1 ? "row " : "rows ",
                                  absl::StrJoin(std::span(rows).first(listed), ", "));
  if (listed < rows.size()) absl::StrAppend(&text, " and ", rows.size() - listed, " more");
  text += " (the first is 0)";
  for (const int64_t row : rows) {
    for (size_t column = 0; column < spec.columns.size(); ++column) {
      if (!kFloatTypes.contains(spec.columns[column].type().dtype)) continue;
      const absl::StatusOr<Tensor> cells = spec.columns[column].Pick({&row, 1});
      if (!cells.ok()) return text;
      for (int64_t i = 0, size = cells->size(); i < size; ++i) {
        if (std::isfinite(cells->AsDouble(i))) continue;
        return absl::StrCat(text, "; row ", row, " has ", cells->AsDouble(i), " for ",
                            Quote(spec.request.feeds[column].name));
      }
    }
  }
  return text + "; they are finite, so try a lower learning rate or clipping";
}

// Only the end of the data shows which step was the last, so that one may be reported twice.
absl::Status TrainOnIterators(Stepper& stepper, const TrainOptions& options, const StopToken& stop,
                              absl::FunctionRef<absl::Status()> may_go_on,
                              absl::FunctionRef<absl::Status(const TrainProgress&)> report) {
  const KeptArena arena;
  Reporter reporter(stepper, options, report);
  const int64_t epochs = CountIteratedEpochs(options);
  for (int64_t epoch = 0, last_length = 0; epoch < epochs; ++epoch) {
    RETURN_IF_ERROR(BeginEpoch(stepper, options.initializer, stop));
    const int64_t before = reporter.steps();
    for (int64_t step = before + 1;; ++step) {
      RETURN_IF_ERROR(may_go_on());
      const bool is_reported = step == options.steps || reporter.IsNextStepDue();
      const absl::StatusOr<int64_t> rows = RunIteratedStep(stepper, is_reported, stop);
      if (!rows.ok()) return AtStep(rows.status(), step, stepper.spec(), {});
      if (*rows == 0) break;
      reporter.CountStep(*rows);
      if (is_reported) {
        RETURN_IF_ERROR(reporter.Send(options.steps, CountEpochs(epoch, step - before, last_length),
                                      stepper.extras()));
      }
      if (step == options.steps) return absl::OkStatus();
    }
    last_length = reporter.steps() - before;
    if (last_length == 0) return EmptyEpoch(!options.initializer.empty());
  }
  return reporter.Send(reporter.steps(), static_cast<double>(epochs), {});
}

}  // namespace

absl::Status CheckOptions(const Graph& graph, const StepSpec& spec, const TrainOptions& options) {
  if (options.batch_size < 1 || options.epochs < 0 || options.steps < 0 ||
      options.report_every < 0 || options.first_step < 0) {
    return InvalidArgument(
        "`batch_size`, `epochs`, `steps`, `report_every` and `first_step` must not be negative");
  }
  ASSIGN_OR_RETURN(const std::vector<Edge> fetches, graph.FindTensors(spec.request.fetches));
  for (const Edge& fetch : fetches) {
    RETURN_IF_ERROR(fetch.node->op == nullptr ? fetch.node->import_error : absl::OkStatus());
    const TensorInfo& info = fetch.info();
    if (!kPlainTypes.contains(info.dtype))
      return fetch.node->WithNodeContext(
          InvalidArgument("is ", info.dtype, ", so it has no mean to report"));
    if (spec.request.has_loss && &fetch == fetches.data() && info.shape.rank() > 0)
      return fetch.node->WithNodeContext(
          InvalidArgument("a loss must be a scalar, but has shape ", info.shape));
  }
  return absl::OkStatus();
}

absl::Status AtStep(const absl::Status& status, int64_t step, const StepSpec& spec,
                    std::span<const int64_t> batch) {
  if (!absl::IsOutOfRange(status) || batch.empty() || tf_data::IsEndOfData(status))
    return WithContext(status, absl::StrCat("step ", step));
  return WithMessage(status, absl::StrCat(status.message(), ". That was at step ", step, ", on ",
                                          DescribeRows(spec, batch)));
}

absl::StatusOr<int64_t> CountSteps(const TrainOptions& options, int64_t rows, int64_t per_epoch) {
  if (per_epoch == 0)
    return InvalidArgument("the data set's ", rows, " rows do not fill a batch of ",
                           options.batch_size);
  const int64_t by_epochs = options.epochs > 0 || options.steps == 0
                                ? MultiplySizes(std::max<int64_t>(options.epochs, 1), per_epoch)
                                : INT64_MAX;
  return std::min(by_epochs, options.steps > 0 ? options.steps : INT64_MAX);
}

int64_t CountIteratedEpochs(const TrainOptions& options) {
  if (options.epochs > 0) return options.epochs;
  return options.steps > 0 && !options.initializer.empty() ? INT64_MAX : 1;
}

absl::Status Train(Stepper& stepper, const TrainOptions& options, const StopToken& stop,
                   absl::FunctionRef<absl::Status()> may_go_on,
                   absl::FunctionRef<absl::Status(const TrainProgress&)> report) {
  RETURN_IF_ERROR(CheckOptions(stepper.session().graph(), stepper.spec(), options));
  if (stepper.spec().columns.empty())
    return TrainOnIterators(stepper, options, stop, may_go_on, report);
  const int64_t rows = stepper.spec().columns[0].rows();
  Batches batches(rows,
                  {options.batch_size, options.drop_remainder, options.shuffle, options.seed});
  ASSIGN_OR_RETURN(const int64_t total, CountSteps(options, rows, batches.per_epoch()));
  const int64_t period = options.report_every > 0
                             ? options.report_every
                             : std::max<int64_t>(total / options.min_reports, 1);

  const KeptArena arena;
  Reporter reporter(stepper, options, report);
  for (int64_t step = 1; step <= total; ++step) {
    RETURN_IF_ERROR(may_go_on());
    const std::span<const int64_t> batch =
        batches.At(static_cast<uint64_t>(options.first_step) + step - 1);
    const bool is_reported = step == total || step % period == 0 || reporter.IsNextStepDue();
    if (const absl::Status status = stepper.RunStep(batch, is_reported, stop); !status.ok())
      return AtStep(status, step, stepper.spec(), batch);
    reporter.CountStep(batch.size());
    const double epochs = static_cast<double>(step) / static_cast<double>(batches.per_epoch());
    if (is_reported) RETURN_IF_ERROR(reporter.Send(total, epochs, stepper.extras()));
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
