#include "server/jobs/job_run.h"

#include "absl/cleanup/cleanup.h"
#include "core/graph/subgraph.h"
#include "core/ops/support/random_stream.h"
#include "core/runtime/kept_arena.h"
#include "core/training/iterated_steps.h"
#include "core/training/tokens.h"
#include "server/jobs/history.h"
#include "server/jobs/job_plan.h"
#include "server/jobs/job_variables.h"
#include "server/training/event_log.h"
#include "server/training/passes.h"

namespace tensorweir {
namespace {

using Clock = StopToken::Clock;

// A run that is stopped changes no variable, but it may have drawn random numbers. They are put
// back, so that the step draws the same ones when it is taken again. Those that a dataset's
// function drew stay drawn, since its iterator keeps what was made of them.
class RandomStreams {
 public:
  explicit RandomStreams(Session& session) {
    const auto nodes = QualifiedNodes(session.graph());
    std::vector<const Node*> datasets;
    for (const auto& [name, node] : nodes) {
      if (node->op != nullptr && node->op->calls_functions && !node->op->has_bodies())
        datasets.push_back(node);
    }
    datasets = WithCallees(session.graph(), std::move(datasets));
    const absl::flat_hash_set<const Node*> of_datasets(datasets.begin(), datasets.end());
    for (const auto& [name, node] : nodes) {
      if (!RandomStream::IsUsedBy(*node) || of_datasets.contains(node)) continue;
      const auto make = [node] { return std::make_shared<RandomStream>(*node); };
      if (auto stream =
              std::dynamic_pointer_cast<RandomStream>(session.state().NodeState(*node, make)))
        streams_.emplace_back(std::move(stream), RandomStream::Position());
    }
  }

  void Mark() {
    for (auto& [stream, position] : streams_) position = stream->position();
  }
  void Rewind() {
    for (const auto& [stream, position] : streams_) stream->MoveTo(position);
  }

 private:
  std::vector<std::pair<std::shared_ptr<RandomStream>, RandomStream::Position>> streams_;
};

// A Pass is a request with all that refers to it, so it never moves.
struct Pass {
  absl::Status Open(Sessions& sessions, const std::shared_ptr<OpenSession>& open,
                    const Dataset& dataset, v1::TrainRequest given) {
    request = std::move(given);
    ASSIGN_OR_RETURN(spec, TakeStepSpec(open->session.graph(), dataset, request));
    ASSIGN_OR_RETURN(stepper, ChooseStepper(sessions, open, spec, OptionsOf(request).batch_size));
    return absl::OkStatus();
  }
  // Returns a null tensor if the pass tokenizes nothing.
  absl::StatusOr<Tensor> Lengths(Session& session, const StopToken& stop) const {
    Stepper tokenizer(session, spec);
    return spec.staged.empty() ? Tensor() : CountTokens(tokenizer, stop);
  }

  v1::TrainRequest request;
  StepSpec spec;
  std::unique_ptr<Stepper> stepper;
  Tensor lengths;
  std::optional<GroupedBatches> batches;
};

std::span<const int64_t> ElementsOf(const Tensor& tensor) {
  return tensor ? tensor.elements<int64_t>() : std::span<const int64_t>();
}

class JobRun {
 public:
  JobRun(Sessions& sessions, const std::shared_ptr<OpenSession>& open, JobRecord& record)
      : sessions_(sessions),
        open_(open),
        session_(open->session),
        record_(record),
        stop_(record.stop()),
        rows_(record.rows()),
        job_(record.Copy()),
        request_(job_.request()),
        progress_(*job_.mutable_progress()),
        status_(*job_.mutable_status()),
        streams_(session_) {
    // The record alone keeps these, since they would make each update of it slow.
    status_.clear_training_history();
    status_.clear_validation_history();
  }

  absl::Status Run() {
    if (progress_.is_over()) return absl::OkStatus();
    RETURN_IF_ERROR(is_iterated_ ? OpenIterated() : OpenTraining());
    if (request_.has_validation()) RETURN_IF_ERROR(OpenValidation());
    ASSIGN_OR_RETURN(std::optional<EventFile> log, StartLog(session_, request_.train()));
    if (log) log_.emplace(*std::move(log));
    const KeptArena arena;
    while (!progress_.is_over()) {
      RETURN_IF_ERROR(BetweenSaves(*open_, stop_, [&]() -> absl::Status {
        streams_.Mark();
        absl::Cleanup rewind = [&] { streams_.Rewind(); };
        RETURN_IF_ERROR(!progress_.has_begun()               ? Begin()
                        : progress_.has_validation_batches() ? Validate()
                        : is_iterated_                       ? TrainOnIterators()
                                                             : Train());
        std::move(rewind).Cancel();
        Record();
        return std::exchange(log_status_, {});
      }));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status OpenTraining() {
    if (rows_.training == nullptr)
      return absl::DataLossError("its rows could not be saved before the server stopped");
    ASSIGN_OR_RETURN(size_, JobSize::Of(request_, rows_));
    ASSIGN_OR_RETURN(order_, Tensor::Allocate({DType::kInt64, {rows_.training->rows}}));
    HoldOut(size_.held_out_rows, size_.batches.seed, order_.mutable_elements<int64_t>());
    RETURN_IF_ERROR(training_.Open(sessions_, open_, *rows_.training, request_.train()));
    if (size_.batches.shuffle) {
      ASSIGN_OR_RETURN(training_.lengths, training_.Lengths(session_, stop_));
    }
    training_.batches.emplace(ElementsOf(order_).subspan(size_.held_out_rows),
                              ElementsOf(training_.lengths), size_.batches);
    if (job_.accumulate_op().empty()) return absl::OkStatus();
    v1::TrainRequest accumulating = request_.train();
    accumulating.set_targets(0, job_.accumulate_op());
    return accumulation_.Open(sessions_, open_, *rows_.training, std::move(accumulating));
  }

  absl::Status OpenIterated() {
    if (request_.has_validation() && rows_.validation == nullptr)
      return absl::DataLossError("its rows could not be saved before the server stopped");
    ASSIGN_OR_RETURN(size_, JobSize::Of(request_, rows_));
    return training_.Open(sessions_, open_, {}, IteratedPass(request_));
  }

  absl::Status OpenValidation() {
    const bool is_apart = rows_.validation != nullptr;
    RETURN_IF_ERROR(validation_.Open(sessions_, open_,
                                     is_apart ? *rows_.validation : *rows_.training,
                                     ValidationPass(request_)));
    validation_.lengths = training_.lengths;
    validation_order_ = order_;
    if (is_apart) {
      ASSIGN_OR_RETURN(validation_.lengths, validation_.Lengths(session_, stop_));
      ASSIGN_OR_RETURN(validation_order_,
                       Tensor::Allocate({DType::kInt64, {size_.validation_rows}}));
      HoldOut(0, 0, validation_order_.mutable_elements<int64_t>());
    }
    validation_.batches.emplace(ElementsOf(validation_order_).first(size_.validation_rows),
                                ElementsOf(validation_.lengths),
                                Batches::Options{.size = size_.batches.size, .shuffle = false});
    return absl::OkStatus();
  }

  absl::Status Begin() {
    if (!job_.reset_op().empty()) {
      ASSIGN_OR_RETURN(const Node* reset, session_.graph().FindTarget(job_.reset_op()));
      RETURN_IF_ERROR(RunOnce(session_, {reset}, stop_));
    }
    progress_.set_has_begun(true);
    return absl::OkStatus();
  }

  // Returns the number of the batch that comes next, over all epochs and from before `first_step`.
  uint64_t NextBatch() const {
    const uint64_t first = request_.train().first_step();
    return first / size_.steps_per_epoch * training_.batches->per_epoch() +
           first % size_.steps_per_epoch * size_.batches_per_step + progress_.batches();
  }

  absl::Status Train() {
    const int64_t per_epoch = training_.batches->per_epoch();
    const int64_t count_in_epoch = static_cast<int64_t>(NextBatch() % per_epoch) + 1;
    const bool ends_step =
        count_in_epoch % size_.batches_per_step == 0 || count_in_epoch == per_epoch;
    const int64_t step = status_.step() + 1;
    const bool is_last = step == size_.total_steps;
    const int64_t stride =
        std::max(request_.train().report_every(), HistoryStride(size_.total_steps));
    const bool is_point = ends_step && (is_last || step % stride == 0);
    Stepper& stepper = *(ends_step ? training_ : accumulation_).stepper;
    const std::span<const int64_t> batch = training_.batches->At(NextBatch());
    if (const absl::Status status = stepper.RunStep(batch, is_point, stop_); !status.ok())
      return AtStep(status, step, stepper.spec(), batch);
    CountBatch(stepper, std::ssize(batch));
    if (ends_step) EndStep(is_point);
    return absl::OkStatus();
  }

  // Begins an epoch, takes a step, or finds that the epoch has ended.
  absl::Status TrainOnIterators() {
    Stepper& stepper = *training_.stepper;
    if (!progress_.has_batches_in_epoch()) {
      RETURN_IF_ERROR(BeginEpoch(stepper, request_.train().initializer(), stop_));
      progress_.set_batches_in_epoch(0);
      return absl::OkStatus();
    }
    const int64_t step = status_.step() + 1;
    const int64_t every = std::max<int64_t>(request_.train().report_every(), 1);
    const bool is_point =
        step == status_.total_steps() || (step % every == 0 && IsKeptPoint(step / every));
    const absl::StatusOr<int64_t> rows = RunIteratedStep(stepper, is_point, stop_);
    if (!rows.ok()) return AtStep(rows.status(), step, stepper.spec(), {});
    if (*rows == 0) return EndEpochOfIterators();
    progress_.set_batches_in_epoch(progress_.batches_in_epoch() + 1);
    CountBatch(stepper, *rows);
    EndStep(is_point);
    return absl::OkStatus();
  }

  absl::Status EndEpochOfIterators() {
    const TrainOptions options = OptionsOf(request_.train());
    if (progress_.batches_in_epoch() == 0) return EmptyEpoch(!options.initializer.empty());
    progress_.set_epochs(progress_.epochs() + 1);
    progress_.set_batches_in_last_epoch(progress_.batches_in_epoch());
    progress_.clear_batches_in_epoch();
    status_.mutable_training()->set_epochs(Epochs());
    if (progress_.epochs() == CountIteratedEpochs(options)) {
      status_.set_total_steps(status_.step());
      if (progress_.has_training()) EndPoint({});
    }
    ValidateOrGoOn(/*is_due=*/request_.validation().every() == 0);
    return absl::OkStatus();
  }

  void CountBatch(const Stepper& stepper, int64_t rows) {
    progress_.set_batches(progress_.batches() + 1);
    progress_.set_rows(progress_.rows() + rows);
    AddBatch(stepper.means(), rows, *progress_.mutable_training());
  }

  void EndStep(bool is_point) {
    const int64_t step = status_.step() + 1;
    status_.set_step(step);
    if (step == 1) ListTrained(session_, training_.stepper->written(), job_);
    *status_.mutable_training() = Measure(progress_.training(), request_.train(), step, Epochs());
    if (is_point) EndPoint(training_.stepper->extras());
    ValidateOrGoOn(/*is_due=*/ValidationPeriod() > 0 && step % ValidationPeriod() == 0);
  }

  void ValidateOrGoOn(bool is_due) {
    const bool is_last = status_.step() == status_.total_steps();
    const bool is_done = status_.validation().step() == status_.step();
    if (request_.has_validation() && !is_done && (is_last || is_due)) {
      progress_.set_validation_batches(0);
    } else {
      progress_.set_is_over(is_last);
    }
  }

  void EndPoint(std::span<const Tensor> extras) {
    has_training_point_ = true;
    if (log_) {
      log_status_ =
          Log({.step = status_.step(), .recent = MeansOf(progress_.training()), .extras = extras},
              training_.spec.request, request_.train().first_step(), *log_);
    }
    progress_.clear_training();
  }

  double Epochs() const {
    return is_iterated_
               ? CountEpochs(progress_.epochs(), progress_.batches_in_epoch(),
                             progress_.batches_in_last_epoch())
               : static_cast<double>(status_.step()) / static_cast<double>(size_.steps_per_epoch);
  }

  int64_t ValidationPeriod() const {
    return request_.validation().every() > 0 ? request_.validation().every()
                                             : size_.steps_per_epoch;
  }

  absl::Status Validate() {
    const int64_t done = progress_.validation_batches();
    if (done == validation_.batches->per_epoch()) return EndValidation();
    const std::span<const int64_t> batch = validation_.batches->At(done);
    if (const absl::Status status = validation_.stepper->RunStep(batch, false, stop_); !status.ok())
      return WithContext(AtStep(status, status_.step(), validation_.spec, batch), "the validation");
    AddBatch(validation_.stepper->means(), std::ssize(batch), *progress_.mutable_validation());
    progress_.set_validation_batches(done + 1);
    return absl::OkStatus();
  }

  absl::Status EndValidation() {
    const v1::Validation& settings = request_.validation();
    const v1::Measurement point =
        Measure(progress_.validation(), validation_.request, status_.step(), Epochs());
    const bool is_best =
        !status_.has_best() || IsBetter(point, status_.best(), settings.maximize());
    // A model can learn for a while before that shows in the metric.
    const bool is_learning =
        point.loss() < std::min(status_.best().loss(), status_.validation().loss());
    if (is_best && !settings.keep_last()) RETURN_IF_ERROR(KeepBest(session_, job_, stop_));
    if (is_best) *status_.mutable_best() = point;
    *status_.mutable_validation() = point;
    progress_.clear_validation();
    progress_.clear_validation_batches();
    progress_.set_validations(progress_.validations() + 1);
    progress_.set_validations_since_best(
        is_best ? 0 : progress_.validations_since_best() + (is_learning ? 0 : 1));
    const bool is_last = status_.step() == status_.total_steps();
    status_.set_stopped_early(!is_last && settings.patience() > 0 &&
                              progress_.validations_since_best() >= settings.patience());
    progress_.set_is_over(is_last || status_.stopped_early());
    has_validation_point_ =
        progress_.is_over() ||
        (is_iterated_
             ? IsKeptPoint(progress_.validations())
             : progress_.validations() % HistoryStride(size_.total_steps / ValidationPeriod()) ==
                   0);
    return absl::OkStatus();
  }

  // Brings the record up to date with the last piece of work.
  void Record() {
    const Clock::time_point now = Clock::now();
    const double seconds =
        status_.seconds() +
        std::chrono::duration<double>(now - std::exchange(recorded_, now)).count();
    status_.set_seconds(seconds);
    status_.set_rows_per_second(static_cast<double>(progress_.rows()) / seconds);
    if (status_.step() > 0 && status_.total_steps() > 0) {
      status_.set_seconds_left(seconds *
                               static_cast<double>(status_.total_steps() - status_.step()) /
                               static_cast<double>(status_.step()));
    }
    record_.Update([&](state::Job& job) {
      *job.mutable_progress() = progress_;
      if (job.trained().empty()) *job.mutable_trained() = job_.trained();
      v1::Job& status = *job.mutable_status();
      auto training = std::move(*status.mutable_training_history());
      auto validation = std::move(*status.mutable_validation_history());
      if (std::exchange(has_training_point_, false)) *training.Add() = status_.training();
      if (std::exchange(has_validation_point_, false)) *validation.Add() = status_.validation();
      if (is_iterated_) {
        ThinOut(training);
        ThinOut(validation);
      }
      status = status_;
      *status.mutable_training_history() = std::move(training);
      *status.mutable_validation_history() = std::move(validation);
    });
  }

  Sessions& sessions_;
  const std::shared_ptr<OpenSession>& open_;
  Session& session_;
  JobRecord& record_;
  const StopToken stop_;
  const JobRecord::Rows rows_;
  // This is the working copy of the record, of which the next three are parts.
  state::Job job_;
  const v1::StartJobRequest& request_;
  state::JobProgress& progress_;
  v1::Job& status_;
  // A job on a data set has a count of rows even if those were lost.
  const bool is_iterated_ = status_.training_rows() == 0;
  JobSize size_;
  RandomStreams streams_;
  Tensor order_;  // The rows that are held out come first in this.
  Tensor validation_order_;
  Pass training_;
  Pass accumulation_;
  Pass validation_;
  std::optional<EventFile> log_;
  absl::Status
      log_status_;  // A failure to log must not keep a step that was taken from the record.
  bool has_training_point_ = false;
  bool has_validation_point_ = false;
  Clock::time_point recorded_ = Clock::now();
};

}  // namespace

absl::Status RunJob(Sessions& sessions, const std::shared_ptr<OpenSession>& open,
                    JobRecord& record) {
  return JobRun(sessions, open, record).Run();
}

absl::Status BetweenSaves(OpenSession& open, const StopToken& stop,
                          absl::FunctionRef<absl::Status()> work) {
  RETURN_IF_ERROR(stop.Check());
  RETURN_IF_ERROR(open.job_steps.Lock(/*exclusive=*/false, stop));
  const absl::Cleanup unlock = [&] { open.job_steps.Unlock(); };
  return work();
}

}  // namespace tensorweir
