// The handlers for jobs.
#include "google/protobuf/util/message_differencer.h"
#include "server/api/native/methods.h"
#include "server/api/native/transfer.h"
#include "server/jobs/fine_tuning.h"
#include "server/models/publishing.h"
#include "server/training/passes.h"

namespace tensorweir::native {
namespace {

absl::Status StartJob(const CallContext& call, v1::StartJobRequest& request, v1::Job& response) {
  NewJob job;
  ASSIGN_OR_RETURN(job.open, call.sessions.Find(request.train().session()));
  if (!request.train().dataset().empty()) {
    ASSIGN_OR_RETURN(job.rows.training, FindDataset(*job.open, request.train().dataset()));
  }
  if (request.validation().has_dataset()) {
    ASSIGN_OR_RETURN(job.rows.validation, FindDataset(*job.open, request.validation().dataset()));
  }
  job.request = std::move(request);
  ASSIGN_OR_RETURN(response, call.jobs.Start(call.tenant, std::move(job), call.stop));
  return absl::OkStatus();
}

absl::StatusOr<FineTuningFiles> ReceiveFiles(v1::FineTuneRequest& first,
                                             Reader<v1::FineTuneRequest> read) {
  FileReceiver model(FileReceiver::Kind::kModel);
  FileReceiver data(FileReceiver::Kind::kExamples);
  FileReceiver validation(FileReceiver::Kind::kExamples);
  const auto take = [&](v1::FineTuneRequest& message) -> absl::Status {
    RETURN_IF_ERROR(model.Take(*message.mutable_model()->mutable_files()));
    RETURN_IF_ERROR(data.Take(*message.mutable_data()->mutable_files()));
    return validation.Take(*message.mutable_validation_data()->mutable_files());
  };
  RETURN_IF_ERROR(take(first));
  RETURN_IF_ERROR(ReadRest<v1::FineTuneRequest>(read, take));
  FineTuningFiles files;
  ASSIGN_OR_RETURN(files.model, model.Finish());
  ASSIGN_OR_RETURN(files.data, data.Finish());
  ASSIGN_OR_RETURN(files.validation, validation.Finish());
  return files;
}

absl::Status FineTune(const CallContext& call, Reader<v1::FineTuneRequest> read,
                      v1::Job& response) {
  v1::FineTuneRequest request;
  ASSIGN_OR_RETURN(const bool any, read(request));
  if (!any) return InvalidArgument("the stream is empty");
  ASSIGN_OR_RETURN(v1::StartJobRequest named, NameFineTuning(call.jobs, call.tenant, request));
  AdapterBase base;
  if (!request.served().empty()) {
    ASSIGN_OR_RETURN(base, FindBase(call.serving.models, call.tenant, request.served()));
  }
  ASSIGN_OR_RETURN(const FineTuningFiles files, ReceiveFiles(request, read));
  ASSIGN_OR_RETURN(NewJob job, PrepareFineTuning(call.sessions, request, files, std::move(named),
                                                 std::move(base), call.stop));
  RETURN_IF_ERROR(call.stop.Check());
  ASSIGN_OR_RETURN(response, call.jobs.Start(call.tenant, std::move(job), call.stop));
  return absl::OkStatus();
}

absl::Status ListJobs(const CallContext& call, const v1::ListJobsRequest&,
                      v1::ListJobsResponse& response) {
  for (v1::Job& job : call.jobs.List(call.tenant)) *response.add_jobs() = std::move(job);
  return absl::OkStatus();
}

absl::Status GetJob(const CallContext& call, const v1::JobRequest& request, v1::Job& response) {
  ASSIGN_OR_RETURN(const auto record, call.jobs.Find(call.tenant, request));
  response = record->Status(/*with_history=*/true);
  return absl::OkStatus();
}

absl::Status WatchJob(const CallContext& call, const v1::JobRequest& request,
                      Writer<v1::Job> write) {
  constexpr std::chrono::milliseconds kInterval(250);
  ASSIGN_OR_RETURN(auto record, call.jobs.Find(call.tenant, request));
  for (v1::Job last;; record->AwaitEnd(StopToken::Clock::now() + kInterval)) {
    record = call.jobs.Follow(call.tenant, request, record);
    v1::Job now = record->Status();
    if (!google::protobuf::util::MessageDifferencer::Equals(now, last)) RETURN_IF_ERROR(write(now));
    if (HasEnded(now)) return absl::OkStatus();
    RETURN_IF_ERROR(call.stop.Check());
    if (call.dispatcher.draining()) return absl::UnavailableError("the server is stopping");
    last = std::move(now);
  }
}

absl::Status CancelJob(const CallContext& call, const v1::JobRequest& request, v1::Job& response) {
  ASSIGN_OR_RETURN(response, call.jobs.Cancel(call.tenant, request, call.stop));
  return absl::OkStatus();
}

}  // namespace

void AddJobMethods(Methods& methods) {
  methods.Add("StartJob", StartJob);
  methods.Add("FineTune", FineTune);
  methods.Add("ListJobs", ListJobs);
  methods.Add("GetJob", GetJob);
  methods.Add("WatchJob", WatchJob);
  methods.Add("CancelJob", CancelJob);
}

}  // namespace tensorweir::native
