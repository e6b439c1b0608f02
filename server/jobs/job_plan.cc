#include "server/jobs/job_plan.h"

#include <cmath>

#include "absl/time/clock.h"
#include "core/graph/variables.h"
#include "core/ops/support/dims.h"
#include "core/training/iterated_steps.h"
#include "core/training/training.h"
#include "server/training/optimizer.h"
#include "server/training/passes.h"

namespace tensorweir {
namespace {

absl::Status CheckRequest(const v1::StartJobRequest& request, bool is_data_parallel) {
  const v1::TrainRequest& train = request.train();
  if (train.targets().empty() != request.has_optimizer())
    return InvalidArgument("a job needs either `targets` to run, or an `optimizer`");
  if (request.has_optimizer() && train.loss().empty())
    return InvalidArgument("the `optimizer` needs a `loss` to minimize");
  if (!request.has_optimizer() && (!request.variables().empty() || !request.freeze().empty() ||
                                   request.accumulation_steps() > 1))
    return InvalidArgument("`variables`, `freeze` and `accumulation_steps` need an `optimizer`");
  if (request.accumulation_steps() > 1 && is_data_parallel)
    return Unimplemented("a data-parallel session cannot accumulate gradients");
  const v1::Validation& validation = request.validation();
  if (validation.every() < 0 || validation.patience() < 0)
    return InvalidArgument("`every` and `patience` must not be negative");
  if (!request.has_validation()) return absl::OkStatus();
  if (validation.rows_case() == v1::Validation::ROWS_NOT_SET)
    return InvalidArgument("`validation` needs a `dataset` or a `share`");
  const v1::TrainRequest pass = ValidationPass(request);
  if (pass.loss().empty()) return InvalidArgument("`validation` needs a `loss`");
  if (!validation.maximize().empty() &&
      std::ranges::count(pass.metrics(), validation.maximize()) == 0)
    return InvalidArgument("`maximize` is ", Quote(validation.maximize()),
                           ", which is none of the validation's `metrics`");
  return absl::OkStatus();
}

// Checks a pass's names and types, which is all that can be known without running it.
absl::Status CheckPass(Session& session, const Dataset& dataset, v1::TrainRequest pass) {
  ASSIGN_OR_RETURN(const StepSpec spec, TakeStepSpec(session.graph(), dataset, pass));
  RETURN_IF_ERROR(CheckOptions(session.graph(), spec, OptionsOf(pass)));
  RunRequest one_row = spec.request;
  for (size_t i = 0; i < spec.columns.size(); ++i) {
    ASSIGN_OR_RETURN(one_row.feeds[i].value, spec.columns[i].Pick({{0}}));
  }
  return session.Resolve(one_row, /*checks_shapes=*/false).status();
}

absl::Status CheckIteratedJob(Session& session, const v1::StartJobRequest& request,
                              const JobRecord::Rows& rows) {
  v1::TrainRequest pass = IteratedPass(request);
  ASSIGN_OR_RETURN(const StepSpec spec, TakeIteratedSpec(session, pass));
  RETURN_IF_ERROR(CheckOptions(session.graph(), spec, OptionsOf(pass)));
  if (request.accumulation_steps() > 1)
    return Unimplemented("a job on an iterator cannot accumulate gradients");
  const v1::Schedule& schedule = request.optimizer().schedule();
  if (pass.steps() == 0 && ((schedule.has_linear() && schedule.linear().steps() == 0) ||
                            (schedule.has_cosine() && schedule.cosine().steps() == 0)))
    return InvalidArgument("a decay to the end of a job on an iterator needs the job's `steps`");
  if (rows.validation == nullptr) return absl::OkStatus();
  pass = ValidationPass(request);
  ASSIGN_OR_RETURN(const StepSpec validating,
                   TakeStepSpec(session.graph(), *rows.validation, pass));
  ASSIGN_OR_RETURN(const bool reads_iterator, ReadsIterator(session, validating.request));
  if (!reads_iterator) return absl::OkStatus();
  return InvalidArgument("the validation would take the training's batches: its `columns` must ",
                         "feed each output of the iterator that it needs");
}

void DecayToTheEnd(int64_t total_steps, v1::Schedule& schedule) {
  const int64_t left =
      std::max<int64_t>(total_steps - std::max<int64_t>(schedule.warmup_steps(), 0), 1);
  if (schedule.has_linear() && schedule.linear().steps() == 0)
    schedule.mutable_linear()->set_steps(left);
  if (schedule.has_cosine() && schedule.cosine().steps() == 0)
    schedule.mutable_cosine()->set_steps(left);
}

absl::Status AddOptimizer(OpenSession& open, const Dataset* dataset, const JobSize& size,
                          state::Job& job) {
  v1::StartJobRequest& request = *job.mutable_request();
  const Graph& graph = open.session.graph();
  DecayToTheEnd(size.total_steps, *request.mutable_optimizer()->mutable_schedule());
  StepOptions options{.scope = "job",
                      .freeze = {request.freeze().begin(), request.freeze().end()},
                      .is_for_job = true};
  ASSIGN_OR_RETURN(options.optimizer, DecodeOptimizer(open, request.optimizer()));
  if (const auto& columns = request.train().columns(); size.batches_per_step > 1) {
    ASSIGN_OR_RETURN(options.accumulated_over,
                     graph.FindTensor((columns.empty() ? dataset->columns.begin()->first
                                                       : columns.begin()->first)));
  }
  std::vector<const Node*> handles;
  for (const std::string& name : request.variables()) {
    ASSIGN_OR_RETURN(handles.emplace_back(), FindHandle(graph, name));
  }
  ASSIGN_OR_RETURN(const Edge loss, graph.FindTensor(request.train().loss()));
  ASSIGN_OR_RETURN(const TrainingNodes nodes, Minimize(open.session, loss, options, handles));
  request.clear_optimizer();
  request.mutable_train()->add_targets(nodes.step->name);
  job.set_reset_op(nodes.reset->name);
  if (nodes.accumulate != nullptr) job.set_accumulate_op(nodes.accumulate->name);
  for (const TrainingNodes::Slot& slot : nodes.slots)
    job.add_optimizer_variables(slot.handle->name);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<JobSize> JobSize::Of(const v1::StartJobRequest& request,
                                    const JobRecord::Rows& rows) {
  const TrainOptions options = OptionsOf(request.train());
  if (options.batch_size < 1 || options.epochs < 0 || options.steps < 0 || options.first_step < 0 ||
      request.accumulation_steps() < 0)
    return InvalidArgument(
        "`batch_size`, `epochs`, `steps`, `first_step` and `accumulation_steps` ",
        "must not be negative");
  JobSize size;
  size.batches = {options.batch_size, options.drop_remainder, options.shuffle, options.seed};
  if (rows.training == nullptr) {
    if (request.validation().has_share())
      return InvalidArgument("no share of an iterator can be held out; validate on a `dataset`");
    size.validation_rows = rows.validation != nullptr ? rows.validation->rows : 0;
    size.total_steps = options.steps;
    return size;
  }
  if (const double share = request.validation().share(); request.validation().has_share()) {
    if (!(share > 0 && share < 1) || rows.training->rows < 2)
      return InvalidArgument("the validation's share is ", share, " of ", rows.training->rows,
                             " rows, but must be between 0 and 1, of at least two");
    size.held_out_rows = std::clamp<int64_t>(
        std::llround(share * static_cast<double>(rows.training->rows)), 1, rows.training->rows - 1);
  }
  size.training_rows = rows.training->rows - size.held_out_rows;
  size.validation_rows = rows.validation != nullptr ? rows.validation->rows : size.held_out_rows;
  const int64_t per_epoch = Batches(size.training_rows, size.batches).per_epoch();
  size.batches_per_step = std::max<int64_t>(std::min(request.accumulation_steps(), per_epoch), 1);
  size.steps_per_epoch = CeilDiv(per_epoch, size.batches_per_step);
  ASSIGN_OR_RETURN(size.total_steps, CountSteps(options, size.training_rows, size.steps_per_epoch));
  return size;
}

v1::TrainRequest IteratedPass(const v1::StartJobRequest& request) {
  v1::TrainRequest pass = request.train();
  if (request.has_validation()) pass.clear_columns();
  return pass;
}

v1::TrainRequest ValidationPass(const v1::StartJobRequest& request) {
  const v1::TrainRequest& train = request.train();
  const v1::Validation& validation = request.validation();
  v1::TrainRequest pass;
  *pass.mutable_columns() = train.columns();
  pass.set_batch_size(train.batch_size());
  pass.set_loss(validation.loss().empty() ? train.loss() : validation.loss());
  *pass.mutable_metrics() = validation.metrics().empty() ? train.metrics() : validation.metrics();
  *pass.mutable_feeds() = validation.feeds().empty() ? train.feeds() : validation.feeds();
  return pass;
}

absl::StatusOr<state::Job> PlanJob(OpenSession& open, v1::StartJobRequest request,
                                   const JobRecord::Rows& rows) {
  RETURN_IF_ERROR(CheckRequest(request, open.options.data_parallel));
  ASSIGN_OR_RETURN(const JobSize size, JobSize::Of(request, rows));
  RETURN_IF_ERROR(rows.training == nullptr
                      ? CheckIteratedJob(open.session, request, rows)
                      : CheckPass(open.session, *rows.training, request.train()));
  if (request.has_validation()) {
    RETURN_IF_ERROR(
        WithContext(CheckPass(open.session, rows.validation ? *rows.validation : *rows.training,
                              ValidationPass(request)),
                    "the validation"));
  }
  if (const std::string& folder = request.train().log_dir(); !folder.empty())
    RETURN_IF_ERROR(open.session.files().Check(folder));
  state::Job job;
  v1::Job& status = *job.mutable_status();
  status.set_job(request.job());
  status.set_total_steps(size.total_steps);
  status.set_training_rows(size.training_rows);
  status.set_validation_rows(size.validation_rows);
  status.set_started_micros(absl::ToUnixMicros(absl::Now()));
  *job.mutable_request() = std::move(request);
  if (job.request().has_optimizer())
    RETURN_IF_ERROR(AddOptimizer(open, rows.training.get(), size, job));
  return job;
}

}  // namespace tensorweir
