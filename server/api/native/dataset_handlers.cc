// The handlers for data sets, and for training on them.
#include "absl/cleanup/cleanup.h"
#include "core/formats/events/event_file.h"
#include "core/formats/events/summaries.h"
#include "core/training/data_parallel.h"
#include "core/training/trainer.h"
#include "server/api/native/methods.h"
#include "spdlog/spdlog.h"
#include "tensorweir/v1/training.pb.h"

namespace tensorweir::native {
namespace {

absl::Status NoDataset(std::string_view name) {
  return NotFound("the session has no data set ", Quote(name));
}

absl::Status AddColumnFeeds(const Dataset& dataset, const v1::TrainRequest& request,
                            RunRequest& step) {
  for (const auto& [tensor, name] : request.columns()) {
    const auto column = dataset.columns.find(name);
    if (column == dataset.columns.end())
      return NotFound("the data set has no column ", Quote(name));
    step.feeds.push_back({tensor, column->second});
  }
  if (request.columns().empty()) {
    for (const auto& [name, column] : dataset.columns) step.feeds.push_back({name, column});
  }
  std::ranges::sort(step.feeds, {}, &RunRequest::Feed::name);
  return absl::OkStatus();
}

v1::TrainProgress Encode(const TrainProgress& progress, const v1::TrainRequest& request) {
  v1::TrainProgress proto;
  proto.set_step(progress.step);
  proto.set_total_steps(progress.total_steps);
  proto.set_epochs(progress.epochs);
  proto.set_seconds(progress.seconds);
  size_t next = 0;
  if (!request.loss().empty()) {
    proto.set_loss(progress.recent[next]);
    proto.set_overall_loss(progress.overall[next++]);
  }
  for (const std::string& name : request.metrics()) {
    (*proto.mutable_metrics())[name] = progress.recent[next];
    (*proto.mutable_overall_metrics())[name] = progress.overall[next++];
  }
  return proto;
}

// Opens the event file, or returns nothing if the request asks for none.
absl::StatusOr<std::optional<EventFile>> StartLog(Session& session,
                                                  const v1::TrainRequest& request) {
  for (const std::string& name : request.summaries()) {
    ASSIGN_OR_RETURN(const Edge edge, session.graph().FindTensor(name));
    if (edge.info().dtype != DType::kString)
      return edge.node->WithNodeContext(
          InvalidArgument("is not a summary; put it through ScalarSummary or the like"));
    if (request.log_dir().empty()) return InvalidArgument("`summaries` need a `log_dir`");
  }
  if (request.log_dir().empty()) return std::nullopt;
  ASSIGN_OR_RETURN(EventFile log, EventFile::Create(session.files(), request.log_dir()));
  RETURN_IF_ERROR(log.AddGraph(request.first_step(), session.graph()));
  return log;
}

// An evaluation measures one set of weights, so it is one point, at the step that made them.
absl::Status Log(const TrainProgress& progress, const RunRequest& step, int64_t first_step,
                 EventFile& log) {
  const bool evaluates = step.targets.empty();
  if (evaluates && progress.step < progress.total_steps) return absl::OkStatus();
  const std::vector<double>& means = evaluates ? progress.overall : progress.recent;
  compat::Summary summary;
  for (size_t i = 0; i < means.size(); ++i)
    AddScalar(absl::StripSuffix(step.fetches[i], ":0"), means[i], summary);
  for (const Tensor& extra : progress.extras) RETURN_IF_ERROR(AddSerialized(extra, summary));
  return log.Add(first_step + (evaluates ? 0 : progress.step), std::move(summary));
}

absl::StatusOr<std::unique_ptr<Stepper>> ChooseStepper(Sessions& sessions,
                                                       const std::shared_ptr<OpenSession>& open,
                                                       const StepSpec& spec, int64_t batch_size) {
  if (const int ranks = sessions.RanksOf(*open); ranks > 0) {
    ASSIGN_OR_RETURN(const bool splits, CanSplitRows(open->session, spec, batch_size, ranks));
    if (splits) return sessions.MakeStepper(open, spec, /*refreshes=*/true);
    spdlog::warn(
        "a Train call runs on rank 0 alone: its loss or a metric cannot be shown to be a mean over "
        "the rows");
  }
  return std::make_unique<Stepper>(open->session, spec);
}

absl::Status UploadDataset(const CallContext& call, Reader<v1::UploadDatasetRequest> read,
                           v1::UploadDatasetResponse& response) {
  v1::UploadDatasetRequest message;
  ASSIGN_OR_RETURN(bool more, read(message));
  if (!more) return InvalidArgument("the stream is empty");
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(message.session()));
  const std::string name = message.dataset();
  DatasetBuilder builder;
  while (more) {
    for (auto& [column, proto] : *message.mutable_columns()) {
      const absl::StatusOr<Edge> fed = open->session.graph().FindTensor(column);
      absl::StatusOr<Tensor> rows =
          TakeTensorOr(proto, fed.ok() ? fed->info().dtype : DType::kInvalid);
      RETURN_IF_ERROR(WithContext(rows.status(), "column " + Quote(column)));
      RETURN_IF_ERROR(builder.Append(column, *std::move(rows)));
    }
    ASSIGN_OR_RETURN(more, read(message));
  }
  ASSIGN_OR_RETURN(Dataset dataset, builder.Finish());
  response.set_rows(dataset.rows);
  open->datasets.Exchange(name, std::make_shared<const Dataset>(std::move(dataset)));
  call.sessions.SaveSoonIfDurable(*open);
  return absl::OkStatus();
}

absl::Status DeleteDataset(const CallContext& call, const v1::DeleteDatasetRequest& request,
                           v1::DeleteDatasetResponse&) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  if (open->datasets.Exchange(request.dataset(), nullptr) == nullptr)
    return NoDataset(request.dataset());
  call.sessions.SaveSoonIfDurable(*open);
  return absl::OkStatus();
}

absl::Status Train(const CallContext& call, v1::TrainRequest& request,
                   Writer<v1::TrainProgress> write) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  const std::shared_ptr<const Dataset> dataset = open->datasets.Find(request.dataset());
  if (dataset == nullptr) return NoDataset(request.dataset());
  const bool evaluates = request.targets().empty();
  TrainOptions options{.epochs = request.epochs(),
                       .steps = request.steps(),
                       .shuffle = !request.has_shuffle() || request.shuffle(),
                       .seed = request.seed(),
                       .drop_remainder = request.drop_remainder(),
                       .report_every = request.report_every(),
                       .min_reports = request.log_dir().empty() || evaluates ? 1 : 100,
                       .first_step = request.first_step()};
  if (request.batch_size() != 0) options.batch_size = request.batch_size();
  StepSpec spec{.request = {.fetches = NamesIn(request.metrics()),
                            .targets = NamesIn(request.targets()),
                            .checks_updates = true,
                            .has_loss = !request.loss().empty()},
                .extras = NamesIn(request.summaries())};
  RunRequest& step = spec.request;
  if (step.has_loss) step.fetches.insert(step.fetches.begin(), request.loss());
  RETURN_IF_ERROR(AddColumnFeeds(*dataset, request, step));
  spec.column_feeds = step.feeds.size();
  RETURN_IF_ERROR(TakeFeeds(open->session.graph(), *request.mutable_feeds(), step));
  ASSIGN_OR_RETURN(const auto stepper,
                   ChooseStepper(call.sessions, open, spec, options.batch_size));
  const auto may_go_on = [&] {
    return open->closed                 ? absl::AbortedError("the session was closed")
           : call.dispatcher.draining() ? absl::AbortedError("the server is stopping")
                                        : absl::OkStatus();
  };
  ASSIGN_OR_RETURN(std::optional<EventFile> log, StartLog(open->session, request));
  // The steps before a failure count too.
  const absl::Cleanup save = [&] { call.sessions.SaveSoonIfDurable(*open); };
  return Train(*stepper, options, call.stop, may_go_on,
               [&](const TrainProgress& progress) -> absl::Status {
                 if (log) RETURN_IF_ERROR(Log(progress, step, options.first_step, *log));
                 return write(Encode(progress, request));
               });
}

}  // namespace

void AddDatasetMethods(Methods& methods) {
  methods.Add("UploadDataset", UploadDataset);
  methods.Add("DeleteDataset", DeleteDataset);
  methods.Add("Train", Train);
}

}  // namespace tensorweir::native
