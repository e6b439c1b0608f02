// The `finetune` and `jobs` commands.
#include "client/cli/jobs.h"

#include <array>
#include <cmath>
#include <filesystem>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "client/cli/printable.h"
#include "client/cli/printing.h"
#include "client/cli/progress_bar.h"
#include "client/cli/workspace.h"

namespace tensorweir::cli {
namespace {

using Stub = client::Client::Stub;

v1::JobRequest RequestFor(const std::string& job, const std::string& tenant) {
  v1::JobRequest request;
  request.set_job(job);
  request.set_tenant(tenant);
  return request;
}

// Formats a time, as in "4:07" or "1:04:07".
std::string TimeText(double seconds) {
  const int64_t whole = std::llround(std::clamp(seconds, 0.0, 1e12));
  return whole < 3600 ? absl::StrFormat("%d:%02d", whole / 60, whole % 60)
                      : absl::StrFormat("%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string StateText(const v1::Job& job) {
  return absl::AsciiStrToLower(v1::Job::State_Name(job.state()));
}

// Formats a measurement, as in "loss 0.31  accuracy 0.9".
std::string FiguresText(const v1::Measurement& point) {
  std::string text = absl::StrFormat("loss %.4g", point.loss());
  for (const auto& [name, value] : std::map(point.metrics().begin(), point.metrics().end()))
    absl::StrAppendFormat(&text, "  %s %.4g", Printable(absl::StripPrefix(name, "task/")), value);
  return text;
}

// A job that reads an iterator may not know its length.
std::string TotalText(const v1::Job& job) {
  return job.total_steps() > 0 ? absl::StrCat(job.total_steps()) : "?";
}
std::string TimeLeftText(const v1::Job& job) {
  return job.total_steps() > 0 ? TimeText(job.seconds_left()) : "?";
}

std::string ProgressText(const v1::Job& job) {
  if (job.state() == v1::Job::QUEUED) return "waiting for other jobs";
  if (!job.has_training()) return "starting";
  return absl::StrFormat("step %d/%s  loss %.4g  %.4g rows/s  %s left", job.step(), TotalText(job),
                         job.training().loss(), job.rows_per_second(), TimeLeftText(job));
}

absl::StatusOr<v1::Job> Watch(const client::Client& client, const v1::JobRequest& request) {
  std::optional<ProgressBar> bar(std::in_place);
  int64_t validated = -1;
  absl::StatusOr<v1::Job> ended =
      client.StoppedBy(InterruptToken()).WatchJob(request, [&](const v1::Job& job) {
        bar->Show(job.step(), job.total_steps() > 0 ? job.total_steps() : INT64_MAX,
                  ProgressText(job));
        if (!job.has_validation() || job.validation().step() == validated) return;
        validated = job.validation().step();
        bar->Print(absl::StrFormat("epoch %.3g  validation %s", job.validation().epochs(),
                                   FiguresText(job.validation())));
      });
  bar.reset();
  if (absl::IsCancelled(ended.status()) || absl::IsUnavailable(ended.status())) {
    const std::string name = Printable(request.job());
    std::cerr << (absl::IsCancelled(ended.status())
                      ? "The job goes on."
                      : "The job goes on when the server is back, if that has a --state_dir.")
              << " See `tensorweir jobs --watch " << name << "` and `tensorweir jobs --cancel "
              << name << "`.\n";
  }
  return ended;
}

// Returns the flag with which `predict` is given a row for the model.
std::string InputFlag(const client::Client& client, const std::string& model) {
  const auto listed = client.Call(&Stub::ListModels, {}).value_or(v1::ListModelsResponse());
  const auto found = std::ranges::find(listed.models(), model, &v1::ServedModel::model);
  if (found == listed.models().end() || !found->signatures().contains("serving_default")) return "";
  std::string flags;
  const auto& inputs = found->signatures().at("serving_default").inputs();
  for (const auto& [key, input] : std::map(inputs.begin(), inputs.end())) {
    absl::StrAppend(&flags,
                    input.dtype() != v1::DT_STRING || (key != "image" && !key.starts_with("text"))
                        ? " --feed " + key + "=FILE"
                    : key == "image" ? " --image FILE"
                                     : " --" + key + " '...'");
  }
  return flags;
}

void PrintResult(const client::Client& client, const v1::Job& job) {
  Table table = {
      {"job", absl::StrCat(job.job(), ", ", StateText(job), job.stopped_early() ? " early" : "")},
      {"steps", absl::StrCat(job.step(), " of ", TotalText(job), " in ", TimeText(job.seconds()))},
      {"rows", absl::StrCat(job.training_rows(), " to train on, ", job.validation_rows(),
                            " to validate on")}};
  const auto add = [&](const char* title, const v1::Measurement& point) {
    table.push_back(
        {title, absl::StrFormat("%s  (epoch %.3g)", FiguresText(point), point.epochs())});
  };
  if (job.has_training()) add("training", job.training());
  if (job.has_validation()) add("validation", job.validation());
  if (job.best().step() != job.validation().step()) add("best", job.best());
  if (job.state() == v1::Job::SUCCEEDED) {
    table.push_back({"next", job.model().empty() ? "tensorweir publish --snapshot --session " +
                                                       job.session() + " NAME"
                                                 : "tensorweir predict --served " + job.model() +
                                                       InputFlag(client, job.model())});
    table.push_back({"", "tensorweir export --session " + job.session() + " PATH"});
  }
  PrintTable(std::move(table));
}

absl::Status Report(const CommonOptions& common, const client::Client& client, const v1::Job& job) {
  if (common.json) {
    RETURN_IF_ERROR(PrintJson(job));
  } else {
    PrintResult(client, job);
  }
  if (job.state() == v1::Job::SUCCEEDED) return absl::OkStatus();
  return absl::AbortedError(job.state() == v1::Job::FAILED
                                ? "the job has failed: " + job.error_message()
                                : "the job was cancelled");
}

void PrintHistory(const v1::Job& job) {
  std::map<int64_t, std::array<const v1::Measurement*, 2>> by_step;
  for (const v1::Measurement& point : job.training_history()) by_step[point.step()][0] = &point;
  for (const v1::Measurement& point : job.validation_history()) by_step[point.step()][1] = &point;
  Table table = {{"STEP", "EPOCH", "TRAINING", "VALIDATION"}};
  for (const auto& [step, points] : by_step) {
    const auto text = [](const v1::Measurement* point) {
      return point == nullptr ? "" : FiguresText(*point);
    };
    table.push_back(
        {absl::StrCat(step),
         absl::StrFormat("%.3g", (points[0] != nullptr ? points[0] : points[1])->epochs()),
         text(points[0]), text(points[1])});
  }
  PrintTable(std::move(table));
}

void PrintJobs(const v1::ListJobsResponse& listed) {
  Table table = {{"JOB", "TENANT", "SESSION", "STATE", "STEP", "TIME", "LEFT", "RESULT"}};
  for (const v1::Job& job : listed.jobs()) {
    table.push_back({job.job(), job.tenant(), job.session(), StateText(job),
                     absl::StrCat(job.step(), "/", TotalText(job)), TimeText(job.seconds()),
                     job.state() == v1::Job::RUNNING && job.step() > 0 ? TimeLeftText(job) : "",
                     job.state() == v1::Job::FAILED ? job.error_message()
                     : job.has_best()               ? "validation " + FiguresText(job.best())
                     : job.has_training()           ? "training " + FiguresText(job.training())
                                                    : ""});
  }
  PrintTable(std::move(table));
}

v1::ExampleOptions ExamplesOf(const FineTuneOptions& options, const csv::Options& table) {
  v1::ExampleOptions examples;
  examples.set_text(options.text);
  examples.set_text_pair(options.text_pair);
  examples.set_features(options.features);
  examples.set_label(options.label);
  examples.set_regression(options.regression);
  examples.mutable_classes()->Assign(options.classes.begin(), options.classes.end());
  examples.set_missing(static_cast<v1::ExampleOptions::Missing>(options.missing));
  if (options.fill_value) examples.set_fill_value(*options.fill_value);
  if (table.header) examples.set_header(*table.header);
  if (table.decimal_comma) examples.set_decimal_comma(*table.decimal_comma);
  if (table.delimiter)
    examples.set_delimiter(
        *table.delimiter == csv::kNoDelimiter ? "none" : std::string(1, *table.delimiter));
  return examples;
}

absl::Status AddLora(const FineTuneOptions& options, v1::FineTuneRequest& request) {
  v1::Lora lora;
  lora.set_rank(options.lora_rank);
  if (options.lora_alpha) lora.set_alpha(*options.lora_alpha);
  lora.mutable_targets()->Assign(options.lora_targets.begin(), options.lora_targets.end());
  lora.mutable_modules_to_save()->Assign(options.modules_to_save.begin(),
                                         options.modules_to_save.end());
  if (options.lora_rank > 0 || !options.served.empty()) {
    *request.mutable_lora() = std::move(lora);
  } else if (lora.ByteSizeLong() > 0) {
    return Invalid("the flags of an adapter need --lora RANK, or --served NAME");
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::FineTuneRequest> RequestOf(const WorkspaceOptions& where,
                                              const FineTuneOptions& options) {
  if (where.model.path.empty() && options.served.empty())
    return Invalid("pass --model PATH or --served NAME");
  v1::FineTuneRequest request;
  request.set_served(options.served);
  RETURN_IF_ERROR(AddLora(options, request));
  ASSIGN_OR_RETURN(*request.mutable_model(), LoadRequestOf(where));
  request.mutable_model()->set_max_length(options.max_length);
  request.set_job(options.job);
  request.mutable_data()->set_path(options.data);
  *request.mutable_examples() = ExamplesOf(options, where.csv);
  request.mutable_validation_data()->set_path(options.validation);
  if (options.validation_share) request.set_validation_share(*options.validation_share);
  request.set_validate_every(options.validate_every);
  request.set_patience(options.patience);
  request.set_keep_last(options.keep_last);
  request.set_epochs(options.epochs);
  request.set_batch_size(options.batch_size);
  if (options.learning_rate) request.set_learning_rate(*options.learning_rate);
  if (options.weight_decay) {
    request.mutable_optimizer()->mutable_adamw()->set_weight_decay(*options.weight_decay);
    request.mutable_optimizer()->mutable_adamw()->set_epsilon_after_correction(true);
    request.mutable_optimizer()->set_global_clip_norm(1);
  }
  if (options.warmup_steps) {
    request.mutable_optimizer()->mutable_schedule()->set_warmup_steps(*options.warmup_steps);
    request.mutable_optimizer()->mutable_schedule()->mutable_linear();
  }
  request.set_accumulation_steps(options.accumulation_steps);
  request.mutable_freeze()->Assign(options.freeze.begin(), options.freeze.end());
  request.set_seed(where.seed);
  request.set_publish(options.publish);
  request.set_output(options.output);
  return request;
}

}  // namespace

absl::Status FollowJob(const CommonOptions& common, const client::Client& client,
                       const v1::Job& started, bool detached) {
  for (const std::string& warning : started.warnings())
    std::cerr << "warning: " << Printable(warning) << '\n';
  if (!detached) {
    ASSIGN_OR_RETURN(const v1::Job ended, Watch(client, RequestFor(started.job(), "")));
    return Report(common, client, ended);
  }
  if (common.json) return PrintJson(started);
  PrintTable(
      {{"job", started.job() + ", started"}, {"next", "tensorweir jobs --watch " + started.job()}});
  return absl::OkStatus();
}

absl::Status FineTune(const WorkspaceOptions& where, const FineTuneOptions& options) {
  ASSIGN_OR_RETURN(v1::FineTuneRequest request, RequestOf(where, options));
  // A bare graph has no signature that says what an export is to keep.
  const std::filesystem::path ending = std::filesystem::path(request.model().path()).extension();
  const bool is_graph = ending == ".json" || ending == ".pb" || ending == ".pbtxt";
  const std::stop_token stop = InterruptToken();
  const client::Client client = where.Connect();
  ASSIGN_OR_RETURN(const v1::Job started, [&] {
    ProgressBar bar(kTransferDelay);
    return client.StoppedBy(stop).FineTune(
        std::move(request), PlaceOfFiles(where),
        [&](int64_t done, int64_t total) { bar.Show(done, total, "uploading"); });
  }());
  const client::Session session(client, started.session());
  RETURN_IF_ERROR(FollowJob(where, session.client(), started, options.detach));
  if (options.export_path.empty()) return absl::OkStatus();
  v1::ExportRequest exported;
  exported.set_path(options.export_path);
  if (is_graph && !options.output.empty()) exported.add_outputs(options.output);
  const Stopwatch stopwatch("Exporting");
  RETURN_IF_ERROR(session.Export(exported, PlaceOfFiles(where))).SetPrepend()
      << "the model is in session " << Quote(started.session()) << ", but cannot be exported: ";
  return absl::OkStatus();
}

absl::Status Jobs(const CommonOptions& common, const JobsOptions& options) {
  if (!options.watch.empty()) InterruptToken();
  // A proxy routes by the session's name, which is the job's if it is for fine-tuning.
  const client::Session routed(common.Connect(), options.watch + options.cancel + options.history);
  const client::Client& client = routed.client();
  const v1::JobRequest request = RequestFor(routed.name(), options.tenant);
  if (!options.watch.empty()) {
    RETURN_IF_ERROR(client.Call(&Stub::GetJob, request).status());
    ASSIGN_OR_RETURN(const v1::Job ended, Watch(client, request));
    return Report(common, client, ended);
  }
  if (request.job().empty()) {
    ASSIGN_OR_RETURN(v1::ListJobsResponse listed, client.Call(&Stub::ListJobs, {}));
    const auto is_anothers = [&](const v1::Job& job) {
      return !options.tenant.empty() && job.tenant() != options.tenant;
    };
    auto& jobs = *listed.mutable_jobs();
    jobs.erase(std::remove_if(jobs.begin(), jobs.end(), is_anothers), jobs.end());
    if (common.json) return PrintJson(listed);
    PrintJobs(listed);
    return absl::OkStatus();
  }
  const bool cancels = !options.cancel.empty();
  ASSIGN_OR_RETURN(const v1::Job job,
                   client.Call(cancels ? &Stub::CancelJob : &Stub::GetJob, request));
  if (common.json) return PrintJson(job);
  cancels ? PrintResult(client, job) : PrintHistory(job);
  return absl::OkStatus();
}

}  // namespace tensorweir::cli
