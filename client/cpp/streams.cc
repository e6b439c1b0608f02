// The calls that stream.
#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "absl/status/status_macros.h"
#include "client/cpp/client.h"

namespace tensorweir::client {
namespace {

constexpr int64_t kMessageBytes = 1 << 20;

// How many of the `parts` equal parts of a tensor go in one message.
int64_t PartsPerMessage(const v1::Tensor& tensor, int64_t parts) {
  const size_t bytes = tensor.data().empty() ? tensor.ByteSizeLong() : tensor.data().size();
  return std::max<int64_t>(1, parts / (static_cast<int64_t>(bytes) / kMessageBytes + 1));
}

// Elements [first, first + count) of a tensor whose Size() is OK, without a shape.
v1::Tensor Slice(const v1::Tensor& whole, int64_t first, int64_t count) {
  v1::Tensor part;
  part.set_dtype(whole.dtype());
  const auto copy = [&](const auto& from, auto* to) {
    if (!from.empty()) to->Assign(from.begin() + first, from.begin() + first + count);
  };
  copy(whole.values(), part.mutable_values());
  copy(whole.ints(), part.mutable_ints());
  copy(whole.uints(), part.mutable_uints());
  copy(whole.bools(), part.mutable_bools());
  copy(whole.strings(), part.mutable_strings());
  copy(whole.blobs(), part.mutable_blobs());
  if (const int width = ElementSize(whole.dtype()); !whole.data().empty())
    part.set_data(std::string_view(whole.data()).substr(first * width, count * width));
  return part;
}

v1::TrainRequest TrainRequestOf(const std::string& session, const std::string& dataset,
                                const TrainOptions& options) {
  v1::TrainRequest request;
  request.set_session(session);
  request.set_dataset(dataset);
  for (const Output& target : options.targets) request.add_targets(target.node);
  if (options.loss) request.set_loss(options.loss->name());
  for (const Output& metric : options.metrics) request.add_metrics(metric.name());
  for (const auto& [tensor, value] : options.feeds)
    (*request.mutable_feeds())[tensor.name()] = value.proto();
  request.set_batch_size(options.batch_size);
  request.set_epochs(options.epochs);
  request.set_steps(options.steps);
  request.set_shuffle(options.shuffle);
  request.set_seed(options.seed);
  request.set_drop_remainder(options.drop_remainder);
  request.set_report_every(options.report_every);
  request.set_first_step(options.first_step);
  request.set_log_dir(options.log_dir);
  for (const Output& summary : options.summaries) request.add_summaries(summary.name());
  return request;
}

}  // namespace

absl::StatusOr<Tensor> Session::ReadVariable(const Output& variable,
                                             const TransferCallback& progress) const {
  v1::ReadVariableRequest request;
  request.set_session(name_);
  request.set_variable(variable.name());
  request.set_raw(true);
  Client::Context context(client_);
  const auto reader = client_.stub_->ReadVariable(&context, request);
  v1::Tensor whole;
  int64_t total = 1;
  for (v1::VariableChunk chunk; reader->Read(&chunk);) {
    const v1::Tensor& part = chunk.elements();
    if (part.dtype() != v1::DT_INVALID) whole.set_dtype(part.dtype());
    whole.mutable_shape()->MergeFrom(chunk.shape());
    for (int64_t size : chunk.shape()) total *= size;
    whole.mutable_data()->append(part.data());
    // Each chunk chooses between these two for itself.
    whole.mutable_blobs()->MergeFrom(part.strings());
    whole.mutable_blobs()->MergeFrom(part.blobs());
    const int64_t done =
        whole.blobs_size() + std::ssize(whole.data()) / std::max(1, ElementSize(whole.dtype()));
    if (progress) progress(done, total);
  }
  RETURN_IF_ERROR(FromGrpc(reader->Finish()));
  Tensor value(std::move(whole));
  RETURN_IF_ERROR(value.Size().status());
  return value;
}

absl::Status Session::WriteVariable(const Output& variable, const Tensor& value,
                                    const TransferCallback& progress) const {
  ASSIGN_OR_RETURN(const int64_t total, value.Size());
  Client::Context context(client_);
  v1::WriteVariableResponse response;
  const auto writer = client_.stub_->WriteVariable(&context, &response);
  v1::WriteVariableRequest request;
  request.set_session(name_);
  request.set_variable(variable.name());
  *request.mutable_chunk()->mutable_shape() = value.proto().shape();
  const int64_t step = PartsPerMessage(value.proto(), total);
  int64_t done = 0;
  do {
    const int64_t count = std::min(step, total - done);
    v1::Tensor& part = *request.mutable_chunk()->mutable_elements();
    part = Slice(value.proto(), done, count);
    part.add_shape(count);
    if (!writer->Write(request)) break;  // Finish says why.
    request.Clear();
    done += count;
    if (progress) progress(done, total);
  } while (done < total);
  writer->WritesDone();
  return FromGrpc(writer->Finish());
}

absl::StatusOr<int64_t> Session::UploadDataset(const std::string& dataset, const Feeds& columns,
                                               const TransferCallback& progress) const {
  int64_t total = 0;
  absl::flat_hash_set<std::string> names;
  for (const auto& [tensor, column] : columns) {
    ASSIGN_OR_RETURN(const int64_t size, column.Size(),
                     _.SetPrepend() << "column '" << tensor.name() << "': ");
    total += size;
    if (column.shape().empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("column '", tensor.name(), "' is a scalar, but needs rows"));
    }
    // The server would take the second as more rows.
    if (!names.insert(tensor.name()).second)
      return absl::InvalidArgumentError(absl::StrCat("column '", tensor.name(), "' comes twice"));
  }

  Client::Context context(client_);
  v1::UploadDatasetResponse response;
  const auto writer = client_.stub_->UploadDataset(&context, &response);
  v1::UploadDatasetRequest request;
  request.set_session(name_);
  request.set_dataset(dataset);
  bool open = writer->Write(request);  // If it is not, Finish says why.
  int64_t done = 0;
  for (const auto& [tensor, column] : columns) {
    const int64_t rows = column.proto().shape(0);
    const int64_t row_size = rows == 0 ? 0 : *column.Size() / rows;
    const int64_t step = PartsPerMessage(column.proto(), rows);
    for (int64_t row = 0; open && (row == 0 || row < rows); row += step) {
      const int64_t count = std::min(step, rows - row);
      request.Clear();
      v1::Tensor& part = (*request.mutable_columns())[tensor.name()];
      part = Slice(column.proto(), row * row_size, count * row_size);
      *part.mutable_shape() = column.proto().shape();
      part.set_shape(0, count);
      open = writer->Write(request);
      done += count * row_size;
      if (open && progress) progress(done, total);
    }
  }
  writer->WritesDone();
  RETURN_IF_ERROR(FromGrpc(writer->Finish()));
  return response.rows();
}

absl::StatusOr<v1::TrainProgress> Session::Train(
    const std::string& dataset, const TrainOptions& options,
    const std::function<bool(const v1::TrainProgress&)>& report) const {
  const v1::TrainRequest request = TrainRequestOf(name_, dataset, options);
  Client::Context context(client_);
  const auto reader = client_.stub_->Train(&context, request);
  v1::TrainProgress last;
  bool stopped = false;
  for (v1::TrainProgress progress; reader->Read(&progress);) {
    if (stopped) continue;  // These were on their way.
    last = progress;
    stopped = report && !report(last);
    if (stopped) context.TryCancel();
  }
  absl::Status status = FromGrpc(reader->Finish());
  if (status.ok() || (stopped && absl::IsCancelled(status))) return last;
  return status;
}

absl::StatusOr<v1::Job> Session::StartJob(const std::string& dataset, const TrainOptions& options,
                                          v1::StartJobRequest request) const {
  *request.mutable_train() = TrainRequestOf(name_, dataset, options);
  return client_.Call(&Client::Stub::StartJob, request);
}

absl::StatusOr<v1::Job> Client::WatchJob(const v1::JobRequest& request,
                                         const std::function<void(const v1::Job&)>& report) const {
  Context context(*this);
  const auto reader = stub_->WatchJob(&context, request);
  v1::Job last;
  for (v1::Job job; reader->Read(&job); last = job) {
    if (report) report(job);
  }
  RETURN_IF_ERROR(FromGrpc(reader->Finish()));
  return last;
}

// A thread takes replies as they come. Otherwise a caller who sends many runs before receiving any
// would block the server's writes, and with them its reads and so the caller's own sends.
struct RunStream::State {
  explicit State(const Client& client)
      : context(client), stream(client.stub_->RunStream(&context)), reader([this] { Read(); }) {}

  void Read() {
    for (bool more = true; more;) {
      v1::RunStreamResponse reply;
      more = stream->Read(&reply);
      const std::lock_guard lock(mutex);
      if (more) replies.push_back(std::move(reply));
      ended = !more;
      changed.notify_one();
    }
  }

  // Waits for the stream to end, and says why it did.
  const absl::Status& Finish() {
    if (!reader.joinable()) return end;
    reader.join();
    writable = false;
    end = FromGrpc(stream->Finish());
    end.Update(absl::UnavailableError("the server ended the stream before answering"));
    return end;
  }

  Client::Context context;
  const std::unique_ptr<grpc::ClientReaderWriter<v1::RunRequest, v1::RunStreamResponse>> stream;
  // Each run in flight has an entry.
  std::deque<google::protobuf::RepeatedPtrField<std::string>> fetches;
  bool writable = true;
  absl::Status end;

  std::mutex mutex;  // It guards `replies` and `ended`.
  std::deque<v1::RunStreamResponse> replies;
  bool ended = false;
  std::condition_variable changed;
  std::thread reader;
};

RunStream::RunStream(const Session& session)
    : session_(session), state_(std::make_unique<State>(session_.client_)) {}

RunStream::~RunStream() {
  state_->context.TryCancel();
  state_->Finish().IgnoreError();
}

void RunStream::Send(Feeds feeds, const std::vector<Output>& fetches,
                     const std::vector<Output>& targets) {
  const v1::RunRequest request = session_.NewRun(std::move(feeds), fetches, targets);
  state_->fetches.push_back(request.fetches());
  if (!state_->writable) return;
  // Receive reports the cause of a failure, once the server has ended the stream too.
  state_->writable = state_->stream->Write(request);
  if (!state_->writable) state_->stream->WritesDone();
}

absl::StatusOr<std::vector<Tensor>> RunStream::Receive() {
  if (state_->fetches.empty())
    return absl::FailedPreconditionError("every run that was sent has been received");
  const auto fetches = std::move(state_->fetches.front());
  state_->fetches.pop_front();
  std::unique_lock lock(state_->mutex);
  state_->changed.wait(lock, [&] { return state_->ended || !state_->replies.empty(); });
  if (state_->replies.empty()) return state_->Finish();
  v1::RunStreamResponse reply = std::move(state_->replies.front());
  state_->replies.pop_front();
  if (reply.error_code() != 0)
    return absl::Status(static_cast<absl::StatusCode>(reply.error_code()), reply.error_message());
  return Session::TakeOutputs(fetches, *reply.mutable_outputs());
}

}  // namespace tensorweir::client
