// The handlers for data sets, and for training on them.
#include "absl/cleanup/cleanup.h"
#include "server/api/native/methods.h"
#include "server/api/native/transfer.h"
#include "server/training/event_log.h"
#include "server/training/example_files.h"
#include "server/training/passes.h"

namespace tensorweir::native {
namespace {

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
      const std::optional<Edge> fed = open->session.graph().TryTensor(column);
      absl::StatusOr<Tensor> rows = TakeTensorOr(proto, fed ? fed->info().dtype : DType::kInvalid);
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

absl::Status LoadDataset(const CallContext& call, Reader<v1::LoadDatasetRequest> read,
                         v1::LoadDatasetResponse& response) {
  v1::LoadDatasetRequest request;
  ASSIGN_OR_RETURN(const bool any, read(request));
  if (!any) return InvalidArgument("the stream is empty");
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  FileReceiver receiver(FileReceiver::Kind::kExamples);
  const auto take = [&](v1::LoadDatasetRequest& message) {
    return receiver.Take(*message.mutable_data()->mutable_files());
  };
  RETURN_IF_ERROR(take(request));
  RETURN_IF_ERROR(ReadRest<v1::LoadDatasetRequest>(read, take));
  ExampleFiles files{request.data().path()};
  ASSIGN_OR_RETURN(files.uploaded, receiver.Finish());
  ASSIGN_OR_RETURN(Examples examples,
                   ReadExamples(call.sessions, files, request.examples(), call.stop));
  response.set_rows(examples.dataset.rows);
  response.set_skipped_rows(examples.skipped_rows);
  for (const auto& [name, column] : examples.dataset.columns) response.add_columns(name);
  response.mutable_classes()->Assign(examples.classes.begin(), examples.classes.end());
  open->datasets.Exchange(request.dataset(),
                          std::make_shared<const Dataset>(std::move(examples.dataset)));
  call.sessions.SaveSoonIfDurable(*open);
  return absl::OkStatus();
}

absl::Status DeleteDataset(const CallContext& call, const v1::DeleteDatasetRequest& request,
                           v1::DeleteDatasetResponse&) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  RETURN_IF_ERROR(FindDataset(*open, request.dataset()).status());
  open->datasets.Exchange(request.dataset(), nullptr);
  call.sessions.SaveSoonIfDurable(*open);
  return absl::OkStatus();
}

absl::Status Train(const CallContext& call, v1::TrainRequest& request,
                   Writer<v1::TrainProgress> write) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  std::shared_ptr<const Dataset> dataset;
  if (!request.dataset().empty()) {
    ASSIGN_OR_RETURN(dataset, FindDataset(*open, request.dataset()));
  }
  const TrainOptions options = OptionsOf(request);
  ASSIGN_OR_RETURN(const StepSpec spec,
                   dataset == nullptr ? TakeIteratedSpec(open->session, request)
                                      : TakeStepSpec(open->session.graph(), *dataset, request));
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
                 if (log) RETURN_IF_ERROR(Log(progress, spec.request, options.first_step, *log));
                 return write(Encode(progress, request));
               });
}

}  // namespace

void AddDatasetMethods(Methods& methods) {
  methods.Add("UploadDataset", UploadDataset);
  methods.Add("LoadDataset", LoadDataset);
  methods.Add("DeleteDataset", DeleteDataset);
  methods.Add("Train", Train);
}

}  // namespace tensorweir::native
