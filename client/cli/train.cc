// The `train` command.
#include <cmath>
#include <filesystem>
#include <random>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/spelling.h"
#include "client/cli/jobs.h"
#include "client/cli/printable.h"
#include "client/cli/printing.h"
#include "client/cli/progress_bar.h"
#include "client/cli/workspace.h"
#include "google/protobuf/struct.pb.h"

namespace tensorweir::cli {
namespace {

// The flags are named after the fields, so the messages say which go with which optimizer.
absl::StatusOr<v1::Optimizer> MakeOptimizer(const OptimizerOptions& options) {
  v1::Optimizer optimizer;
  const auto* kind = v1::Optimizer::descriptor()->FindFieldByName(options.kind);
  if (kind == nullptr || kind->containing_oneof() == nullptr)
    return Invalid("there is no optimizer ", Quote(options.kind));
  google::protobuf::Message* rule =
      v1::Optimizer::GetReflection()->MutableMessage(&optimizer, kind);
  const google::protobuf::Descriptor& fields = *rule->GetDescriptor();
  for (const auto& [name, value] : options.settings) {
    const auto* field = fields.FindFieldByName(name);
    if (field == nullptr) {
      std::vector<std::string_view> known;
      for (int i = 0; i < fields.field_count(); ++i) known.push_back(fields.field(i)->name());
      return Invalid("--optimizer ", options.kind, " takes --", absl::StrJoin(known, ", --"),
                     ", but not --", name);
    }
    if (field->type() == google::protobuf::FieldDescriptor::TYPE_BOOL) {
      rule->GetReflection()->SetBool(rule, field, value != 0);
    } else {
      rule->GetReflection()->SetDouble(rule, field, value);
    }
  }
  optimizer.set_clip_norm(options.clip_norm);
  optimizer.set_global_clip_norm(options.global_clip_norm);
  if (options.warmup_steps > 0)
    optimizer.mutable_schedule()->set_warmup_steps(options.warmup_steps);
  if (options.cosine_steps > 0)
    optimizer.mutable_schedule()->mutable_cosine()->set_steps(options.cosine_steps);
  if (options.linear_steps > 0)
    optimizer.mutable_schedule()->mutable_linear()->set_steps(options.linear_steps);
  if (options.decay_steps > 0) {
    v1::Schedule::Exponential& decay = *optimizer.mutable_schedule()->mutable_exponential();
    decay.set_steps(options.decay_steps);
    decay.set_rate(options.decay_rate);
    decay.set_staircase(options.staircase);
  }
  return optimizer;
}

absl::Status AddCriterion(const client::Session& session, const TrainOptions& options) {
  v1::AddLossRequest request;
  v1::Criterion criterion = v1::CROSS_ENTROPY;
  if (!v1::Criterion_Parse(absl::AsciiStrToUpper(options.criterion), &criterion))
    return Invalid("there is no criterion ", Quote(options.criterion));
  request.set_criterion(criterion);
  request.set_output(options.output);
  RETURN_IF_ERROR(session.Call(&client::Client::Stub::AddLoss, request).status()).SetPrepend()
      << "cannot add the --criterion: ";
  return absl::OkStatus();
}

absl::StatusOr<v1::Job> StartJob(const client::Session& session, const std::string& dataset,
                                 const client::TrainOptions& plan, const v1::Optimizer& optimizer,
                                 const TrainOptions& options) {
  RETURN_IF_ERROR(session.InitializeVariables({}, /*only_uninitialized=*/true));
  v1::StartJobRequest request;
  request.set_job(options.job);
  if (plan.targets.empty()) *request.mutable_optimizer() = optimizer;
  request.mutable_variables()->Assign(options.variables.begin(), options.variables.end());
  request.mutable_freeze()->Assign(options.freeze.begin(), options.freeze.end());
  return session.StartJob(dataset, plan, std::move(request));
}

absl::StatusOr<int64_t> Upload(Workspace& workspace, const std::string& dataset,
                               const Strings& assignments) {
  absl::StatusOr<client::Feeds> read = workspace.ReadFeeds(assignments);
  if (absl::StrContains(read.status().message(), ", but found ")) {
    return Invalid(read.status().message(),
                   ". For missing cells or named classes, use `tensorweir ",
                   "finetune --model PATH --features COLUMNS --label COLUMN --missing skip`");
  }
  ASSIGN_OR_RETURN(const client::Feeds columns, std::move(read));
  ProgressBar bar(kTransferDelay);
  return workspace.session().UploadDataset(
      dataset, columns, [&](int64_t done, int64_t total) { bar.Show(done, total, "uploading"); });
}

// Leaves the latest report in `last`, also if it fails.
absl::Status TakeSteps(const client::Session& session, const std::string& dataset,
                       const client::TrainOptions& plan, v1::TrainProgress& last) {
  const bool evaluating = plan.targets.empty();
  ProgressBar bar(evaluating ? kTransferDelay : std::chrono::milliseconds());
  const auto report = [&](const v1::TrainProgress& progress) {
    last = progress;
    std::string note =
        absl::StrFormat("step %d  epoch %.1f  loss %.4g", last.step(), last.epochs(), last.loss());
    for (const client::Output& metric : plan.metrics) {
      absl::StrAppendFormat(&note, "  %s %.4g", Printable(metric.name()),
                            (*last.mutable_metrics())[metric.name()]);
    }
    bar.Show(last.step(), last.total_steps(), evaluating ? "evaluating" : note);
    return true;
  };
  return session.Train(dataset, plan, report).status();
}

// Exports the session into a temporary folder beside the place that `request` names.
absl::Status TryExport(const client::Session& session, v1::ExportRequest request) {
  namespace fs = std::filesystem;
  const fs::path path(absl::StripSuffix(request.path(), "/"));
  const fs::path folder = path.parent_path() / absl::StrCat(".trial-", std::random_device()());
  const absl::Cleanup remove = [&] {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  };
  request.set_path((folder / path.filename()).string());
  const Stopwatch stopwatch("Trying the export");
  return session.Export(std::move(request));
}

struct Summary {
  int64_t rows = 0;
  std::string train_op;
  std::optional<v1::TrainProgress> training;
  std::optional<v1::TrainProgress> evaluation;
};

absl::Status PrintSummary(const Summary& summary, const TrainOptions& options, bool json) {
  google::protobuf::Struct object;
  auto& fields = *object.mutable_fields();
  Table table;
  const auto add = [&](const std::string& name, double value, google::protobuf::Value& field) {
    table.push_back({name, value == std::trunc(value) && std::abs(value) < 0x1p53
                               ? absl::StrCat(static_cast<int64_t>(value))
                               : absl::StrCat(value)});
    // JSON has no number for these.
    std::isfinite(value) ? field.set_number_value(value) : field.set_string_value(table.back()[1]);
  };
  add("rows", static_cast<double>(summary.rows), fields["rows"]);
  if (summary.training) {
    add("steps", static_cast<double>(summary.training->step()), fields["steps"]);
    add("epochs", summary.training->epochs(), fields["epochs"]);
    add("seconds", summary.training->seconds(), fields["seconds"]);
  }
  if (!summary.train_op.empty()) {
    table.push_back({"train_op", summary.train_op});
    fields["train_op"].set_string_value(summary.train_op);
  }
  if (summary.evaluation) {
    add("loss", summary.evaluation->overall_loss(), fields["loss"]);
    auto means = summary.evaluation->overall_metrics();
    for (const std::string& name : options.metrics)
      add(name, means[name], (*fields["metrics"].mutable_struct_value()->mutable_fields())[name]);
  }
  if (json) return PrintJson(object);
  PrintTable(std::move(table));
  return absl::OkStatus();
}

}  // namespace

absl::Status Train(const WorkspaceOptions& where, TrainOptions options) {
  ASSIGN_OR_RETURN(const auto saves, ParseSaves(options.saves));
  ASSIGN_OR_RETURN(const v1::Optimizer optimizer, MakeOptimizer(options.optimizer));
  ASSIGN_OR_RETURN(const auto workspace, Workspace::Open(where));
  const client::Session& session = workspace->session();
  const client::Session& afterwards = workspace->uninterrupted();

  if (!options.criterion.empty()) RETURN_IF_ERROR(AddCriterion(session, options));
  if (options.criterion == "cross_entropy" && std::ranges::count(options.metrics, "accuracy") == 0)
    options.metrics.emplace_back("accuracy");

  // A wrong name is better found now than after the training.
  ASSIGN_OR_RETURN(const auto listing, session.Call(&client::Client::Stub::ListVariables));
  for (const auto& [name, path] : saves) {
    if (std::ranges::count(listing.variables(), name, &v1::VariableInfo::name) == 0) {
      return absl::NotFoundError("the session has no variable " + Quote(name) + " to save" +
                                 DidYouMean(name, listing.variables(), &v1::VariableInfo::name));
    }
  }
  // So is an export that cannot be made. It is tried on the first weights, and is not kept.
  v1::ExportRequest exported;
  exported.set_path(options.export_path);
  if (!options.export_path.empty()) RETURN_IF_ERROR(TryExport(session, exported));
  client::TrainOptions plan{.targets = Named(options.targets),
                            .loss = Named(options.loss),
                            .metrics = Named(options.metrics),
                            .batch_size = options.batch_size,
                            .epochs = options.epochs,
                            .steps = options.steps,
                            .shuffle = !options.no_shuffle,
                            .seed = where.seed,
                            .drop_remainder = options.drop_remainder,
                            .first_step = options.first_step,
                            .log_dir = options.log_dir,
                            .summaries = Named(options.summaries)};
  ASSIGN_OR_RETURN(plan.feeds, workspace->ReadFeeds(options.feeds));

  // Others may be training in the same session.
  const std::string dataset = absl::StrCat("command-", std::random_device()());
  const absl::Cleanup forget = [&] { afterwards.DeleteDataset(dataset).IgnoreError(); };
  Summary summary;
  ASSIGN_OR_RETURN(summary.rows, Upload(*workspace, dataset, options.data));

  if (!options.job.empty()) {
    ASSIGN_OR_RETURN(const v1::Job job, StartJob(session, dataset, plan, optimizer, options));
    return FollowJob(where, afterwards.client(), job, options.detach);
  }

  absl::Status status;
  if (!options.evaluate) {
    RETURN_IF_ERROR(session.InitializeVariables({}, /*only_uninitialized=*/true));
    if (plan.targets.empty()) {
      client::StepOptions step_options{.resume = true, .freeze = options.freeze};
      if (!options.global_step.empty()) step_options.global_step = Named(options.global_step);
      ASSIGN_OR_RETURN(
          const client::TrainingStep step,
          session.Minimize(*plan.loss, optimizer, Named(options.variables), step_options));
      plan.targets = {step.train_op};
      if (!where.session.empty()) summary.train_op = step.train_op.node;
    }
    status = TakeSteps(session, dataset, plan, summary.training.emplace());
    if (!workspace->interrupted()) RETURN_IF_ERROR(status);
  }
  for (const auto& [name, path] : saves) {
    const Stopwatch stopwatch("Saving");
    ASSIGN_OR_RETURN(const Tensor value, afterwards.ReadVariable(Named(name)));
    RETURN_IF_ERROR(SaveTensor(value, path));
  }
  if (!options.export_path.empty()) {
    const Stopwatch stopwatch("Exporting");
    RETURN_IF_ERROR(afterwards.Export(exported));
  }
  if (status.ok()) {
    // The reports mix the losses of many different weights. One more pass gives that of the last.
    const client::TrainOptions pass{.loss = plan.loss,
                                    .metrics = plan.metrics,
                                    .feeds = plan.feeds,
                                    .batch_size = plan.batch_size,
                                    .shuffle = false,
                                    .drop_remainder = plan.drop_remainder};
    status = TakeSteps(session, dataset, pass, summary.evaluation.emplace());
    if (!workspace->interrupted()) RETURN_IF_ERROR(status);
    if (!status.ok()) summary.evaluation.reset();
  }
  RETURN_IF_ERROR(PrintSummary(summary, options, where.json));
  return status;
}

}  // namespace tensorweir::cli
