// The C++ client: a connection to a server, its sessions, and streams of runs. docs/cpp.md is the
// guide.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/credentials.h"
#include "client/cpp/graph.h"
#include "client/cpp/training.h"
#include "grpcpp/client_context.h"
#include "tensorweir/v1/graph_service.grpc.pb.h"

namespace tensorweir::client {

class RunStream;
class Session;

// The fields mean what those of CreateSessionRequest do.
struct SessionOptions {
  int64_t seed = 0;
  bool allow_soft_placement = false;
  std::vector<std::string> evaluators = {};  // Each is "opencl" or "cpu", the preferred one first.
  bool log_device_placement = false;
  bool pinned = false;
  bool durable = false;
  bool data_parallel = false;
  std::string precision = {};  // It is "float32", "bfloat16" or "int8".
};

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

// Returns a random name that no other session has. A proxy routes by the name, so it must be known
// before the first call.
std::string NewSessionName();

// The callback is told after each message how many of a transfer's elements or bytes have gone
// through.
using TransferCallback = std::function<void(int64_t done, int64_t total)>;

// Says whether a model's paths are on this machine, or in the server's data folder.
enum class Where : uint8_t { kHere, kOnServer };

// A Client is a connection to a server. Copies share it, and all can be used from any thread.
class Client {
 public:
  using Stub = v1::GraphService::Stub;

  // `target` is HOST:PORT, grpc://HOST:PORT, unix:PATH, or grpcs://HOST:PORT for TLS. Nothing is
  // sent until the first call. Each call may take `timeout`.
  Client(const std::string& target, const Credentials& credentials,
         std::optional<std::chrono::milliseconds> timeout);
  // Uses the token in TENSORWEIR_TOKEN, if there is one.
  explicit Client(const std::string& target, std::optional<std::chrono::milliseconds> timeout = {});

  // Returns a copy that acts as the tenant of this token.
  Client WithToken(std::string token) const;
  // Returns a copy whose calls, running or later, end with CANCELLED once `stop` is requested.
  Client StoppedBy(std::stop_token stop) const;

  // Opens a session for `graph`. It makes up a name if `name` is empty, as Load does.
  absl::StatusOr<Session> CreateSession(const Graph& graph, const std::string& name = "",
                                        const SessionOptions& options = {}) const;

  // These two send the files that belong to the request's `path` and `checkpoint`, if those are
  // here.
  absl::StatusOr<v1::LoadResponse> Load(v1::LoadRequest request, Where where = Where::kHere,
                                        const TransferCallback& progress = {}) const;
  absl::StatusOr<v1::ModelInfo> Inspect(v1::LoadRequest request, Where where = Where::kHere,
                                        const TransferCallback& progress = {}) const;

  // Sends the adapter's folder, if the request has a `path` and that is here.
  absl::StatusOr<v1::LoadResponse> AddAdapter(v1::AddAdapterRequest request,
                                              Where where = Where::kHere) const;

  // Sends the model and the examples, if those are here, and returns the job once it has started.
  // It makes up a name if the request has none.
  absl::StatusOr<v1::Job> FineTune(v1::FineTuneRequest request, Where where = Where::kHere,
                                   const TransferCallback& progress = {}) const;
  // Reports each change of a job, and returns it when it has ended, however it has.
  absl::StatusOr<v1::Job> WatchJob(const v1::JobRequest& request,
                                   const std::function<void(const v1::Job&)>& report = {}) const;

  // Makes any RPC that does not stream, as in Call(&Client::Stub::ListDevices, {}).
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request) const {
    std::string_view session;
    if constexpr (requires { request.session(); }) session = request.session();
    Context context(*this, session);
    Response response;
    const grpc::Status status = (*stub_.*method)(&context, request, &response);
    if (status.ok()) return response;
    return FromGrpc(status);
  }

 private:
  friend class RunStream;
  friend class Session;

  // Gives one call the client's timeout, stop token and tenant. A header names its `session`, or
  // else the client's, if any.
  class Context : public grpc::ClientContext {
   public:
    explicit Context(const Client& client, std::string_view session = "");

   private:
    std::stop_callback<std::function<void()>> on_stop_;
  };

  template <typename Response, typename Start>
  absl::StatusOr<Response> SendModel(Start start, v1::LoadRequest request, Where where,
                                     const TransferCallback& progress) const;

  std::shared_ptr<Stub> stub_;
  std::optional<std::chrono::milliseconds> timeout_;
  std::stop_token stop_;
  std::string token_;
  std::string session_;  // This names the Session that holds this copy, if one does.
};

using Feeds = std::vector<std::pair<Output, Tensor>>;

// Refers to a session on a server by name. The session outlives this object unless Close is called.
class Session {
 public:
  // Joins a session that exists.
  Session(Client client, std::string name) : client_(std::move(client)), name_(std::move(name)) {
    client_.session_ = name_;
  }

  const std::string& name() const { return name_; }
  const Client& client() const { return client_; }

  // Does Client::Call, with this session's name filled in.
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Client::Stub::*method)(grpc::ClientContext*,
                                                                     const Request&, Response*),
                                Request request = {}) const {
    request.set_session(name_);
    return client_.Call(method, request);
  }

  // Sends the nodes that `graph` has gained since CreateSession or the last Extend.
  absl::Status Extend(const Graph& graph);
  // Returns one tensor for each fetch.
  absl::StatusOr<std::vector<Tensor>> Run(Feeds feeds, const std::vector<Output>& fetches,
                                          const std::vector<Output>& targets = {}) const;
  absl::Status Close() const;
  // With true, the server saves the session now, and keeps it across restarts.
  absl::Status SetDurable(bool durable) const;

  // Initializes `variables`, or all variables if the list is empty.
  absl::Status InitializeVariables(const std::vector<Output>& variables = {},
                                   bool only_uninitialized = false) const;
  // These two stream a value of any size.
  absl::StatusOr<Tensor> ReadVariable(const Output& variable,
                                      const TransferCallback& progress = {}) const;
  absl::Status WriteVariable(const Output& variable, const Tensor& value,
                             const TransferCallback& progress = {}) const;

  // Adds the gradient of the sum of `ys` for each x. The results can be fetched or built upon.
  absl::StatusOr<std::vector<Output>> AddGradients(const std::vector<Output>& ys,
                                                   const std::vector<Output>& xs,
                                                   const GradientOptions& options = {}) const;
  // Does AddGradients in the form that ApplyGradients takes, where gathered rows stay sparse.
  absl::StatusOr<std::vector<Update>> ComputeGradients(const std::vector<Output>& ys,
                                                       const std::vector<Output>& variables,
                                                       const GradientOptions& options = {}) const;
  absl::StatusOr<TrainingStep> ApplyGradients(const std::vector<Update>& updates,
                                              const v1::Optimizer& optimizer,
                                              const StepOptions& options = {}) const;
  // Returns the target that takes one training step.
  absl::StatusOr<Output> Minimize(const Output& loss, const v1::Optimizer& optimizer) const;
  // With no `variables`, it trains all that are trainable and that the loss depends on.
  absl::StatusOr<TrainingStep> Minimize(const Output& loss, const v1::Optimizer& optimizer,
                                        const std::vector<Output>& variables,
                                        const StepOptions& options = {}) const;

  // Streams columns of any size, each for the tensor that it is paired with, and returns how many
  // rows they have.
  absl::StatusOr<int64_t> UploadDataset(const std::string& dataset, const Feeds& columns,
                                        const TransferCallback& progress = {}) const;
  absl::Status DeleteDataset(const std::string& dataset) const;
  // Returns the last report. If `report` returns false, training stops and keeps the steps taken,
  // which may be more than that report counts.
  absl::StatusOr<v1::TrainProgress> Train(
      const std::string& dataset, const TrainOptions& options,
      const std::function<bool(const v1::TrainProgress&)>& report = {}) const;

  // Starts the same training as a job. `request` has all but its `train`.
  absl::StatusOr<v1::Job> StartJob(const std::string& dataset, const TrainOptions& options,
                                   v1::StartJobRequest request = {}) const;

  absl::Status Export(v1::ExportRequest request, Where where = Where::kHere) const;
  // Returns one tensor for each fetch. At a breakpoint, the run goes on when `show` returns.
  absl::StatusOr<std::vector<Tensor>> Debug(
      v1::DebugRequest request, const std::function<void(const v1::DebugEvent&)>& show) const;

 private:
  friend class Client;
  friend class RunStream;

  v1::RunRequest NewRun(Feeds feeds, const std::vector<Output>& fetches,
                        const std::vector<Output>& targets) const;
  static std::vector<Tensor> TakeOutputs(
      const google::protobuf::RepeatedPtrField<std::string>& fetches,
      google::protobuf::Map<std::string, v1::Tensor>& outputs);

  Client client_;
  std::string name_;
  int sent_nodes_ = 0;
};

// Pipelines runs: each is sent without waiting for the ones before, and they are carried out in
// order. Only one thread at a time may use it. Runs whose results have not been received when it is
// destroyed may be dropped.
class RunStream {
 public:
  explicit RunStream(const Session& session);
  ~RunStream();

  // Sends a run, with the arguments of Session::Run. Results wait in memory until they are
  // received.
  void Send(Feeds feeds, const std::vector<Output>& fetches,
            const std::vector<Output>& targets = {});
  // Waits for the oldest run that has not been received. One that fails does not affect the others.
  absl::StatusOr<std::vector<Tensor>> Receive();

 private:
  struct State;
  const Session session_;
  const std::unique_ptr<State> state_;
};

}  // namespace tensorweir::client
