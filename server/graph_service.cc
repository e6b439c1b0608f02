#include "server/arena_messages.h"
#include "server/handlers.h"
#include "server/services.h"
#include "server/stream.h"
#include "tensorweir/v1/graph_service.grpc.pb.h"

namespace tensorweir {

namespace {

using Context = grpc::CallbackServerContext;

class GraphService final : public v1::GraphService::CallbackService {
 public:
  GraphService(Sessions& sessions, Dispatcher& dispatcher)
      : sessions_(sessions), dispatcher_(dispatcher) {
    SetMessageAllocatorFor_Run(&run_messages_);
  }

  TENSORWEIR_SLOW_RPC(v1, CreateSession, Route)
  TENSORWEIR_SLOW_RPC(v1, ExtendGraph, Route)
  TENSORWEIR_SLOW_RPC(v1, RunOp, Route)
  TENSORWEIR_SLOW_RPC(v1, CloseSession, Route)
  TENSORWEIR_SLOW_RPC(v1, ListSessions, Route)
  TENSORWEIR_SLOW_RPC(v1, ListDevices, Route)
  TENSORWEIR_SLOW_RPC(v1, ListOps, Route)
  TENSORWEIR_SLOW_RPC(v1, GetGraph, Route)
  TENSORWEIR_SLOW_RPC(v1, GetNodes, Route)
  TENSORWEIR_SLOW_RPC(v1, Traverse, Route)
  TENSORWEIR_SLOW_RPC(v1, SetShape, Route)
  TENSORWEIR_SLOW_RPC(v1, MakeFunction, Route)
  TENSORWEIR_SLOW_RPC(v1, ListCollections, Route)
  TENSORWEIR_SLOW_RPC(v1, ClearCollection, Route)
  TENSORWEIR_SLOW_RPC(v1, InitializeVariables, Route)
  TENSORWEIR_SLOW_RPC(v1, ListVariables, Route)
  TENSORWEIR_SLOW_RPC(v1, ClearCache, Route)
  TENSORWEIR_SLOW_RPC(v1, AddGradients, Route)
  TENSORWEIR_SLOW_RPC(v1, Minimize, Route)
  TENSORWEIR_SLOW_RPC(v1, DeleteDataset, Route)

  grpc::ServerUnaryReactor* ApplyGradients(Context* context,
                                           const v1::ApplyGradientsRequest* request,
                                           v1::MinimizeResponse* response) override {
    return dispatcher_.ServeSlowly(context, "ApplyGradients", [=, this](StopToken stop) {
      return Route(*request, *response, stop);
    });
  }

  grpc::ServerUnaryReactor* Run(Context* context, const v1::RunRequest* request,
                                v1::RunResponse* response) override {
    return dispatcher_.Serve(context, "Run", [&] {
      return BeginRun(sessions_, Owned(request), *response->mutable_outputs());
    });
  }

  using RunReactor = grpc::ServerBidiReactor<v1::RunRequest, v1::RunStreamResponse>;
  RunReactor* RunStream(Context* context) override {
    return Stream<RunReactor>::Start(
        dispatcher_, context, "RunStream",
        [this](auto& stream, const StopToken& stop) { return RunEach(stream, stop); },
        /*may_idle=*/true);
  }

  grpc::ServerWriteReactor<v1::VariableChunk>* ReadVariable(
      Context* context, const v1::ReadVariableRequest* request) override {
    return Stream<grpc::ServerWriteReactor<v1::VariableChunk>>::Start(
        dispatcher_, context, "ReadVariable", [=, this](auto& stream, const StopToken& stop) {
          return tensorweir::ReadVariable(
              sessions_, *request, [&](const auto& chunk) { return stream.Write(chunk); }, stop);
        });
  }

  grpc::ServerReadReactor<v1::WriteVariableRequest>* WriteVariable(
      Context* context, v1::WriteVariableResponse*) override {
    return Stream<grpc::ServerReadReactor<v1::WriteVariableRequest>>::Start(
        dispatcher_, context, "WriteVariable", [this](auto& stream, const StopToken& stop) {
          return tensorweir::WriteVariable(
              sessions_, [&](auto& message) { return stream.Read(message); }, stop);
        });
  }

  grpc::ServerReadReactor<v1::UploadDatasetRequest>* UploadDataset(
      Context* context, v1::UploadDatasetResponse* response) override {
    return Stream<grpc::ServerReadReactor<v1::UploadDatasetRequest>>::Start(
        dispatcher_, context, "UploadDataset", [=, this](auto& stream, const StopToken&) {
          return tensorweir::UploadDataset(
              sessions_, [&](auto& message) { return stream.Read(message); }, *response);
        });
  }

  grpc::ServerWriteReactor<v1::TrainProgress>* Train(Context* context,
                                                     const v1::TrainRequest* request) override {
    return Stream<grpc::ServerWriteReactor<v1::TrainProgress>>::Start(
        dispatcher_, context, "Train", [=, this](auto& stream, const StopToken& stop) {
          return tensorweir::Train(
              sessions_, Owned(request),
              [&](const auto& progress) { return stream.Write(progress); }, stop,
              dispatcher_.draining());
        });
  }

 private:
  // A handler takes all the sessions or the one named, and a StopToken if it runs ops.
  template <typename Request, typename Response>
  absl::Status Route(Request& request, Response& response, const StopToken& stop) {
    if constexpr (requires { Handle(sessions_, request, response); }) {
      return Handle(sessions_, request, response);
    } else if constexpr (requires { Handle(sessions_, request, response, stop); }) {
      return Handle(sessions_, request, response, stop);
    } else {
      ASSIGN_OR_RETURN(const auto open, sessions_.Find(request.session()));
      if constexpr (requires { Handle(*open, request, response, stop); }) {
        return Handle(*open, request, response, stop);
      } else {
        return Handle(*open, request, response);
      }
    }
  }

  absl::Status RunEach(Stream<RunReactor>& stream, const StopToken& stop) {
    for (std::string session;;) {
      v1::RunRequest request;
      ASSIGN_OR_RETURN(const bool more, stream.Read(request));
      if (!more) return absl::OkStatus();
      if (request.session().empty()) request.set_session(session);
      session = request.session();
      RETURN_IF_ERROR(dispatcher_.AsOpenCall([&] {
        v1::RunStreamResponse response;
        Progress progress = BeginRun(sessions_, request, *response.mutable_outputs());
        const absl::Status status =
            progress.ok() && *progress != nullptr ? (*progress)(stop) : progress.status();
        response.set_error_code(status.raw_code());
        response.set_error_message(status.message());
        return stream.Write(response);
      }));
    }
  }

  Sessions& sessions_;
  Dispatcher& dispatcher_;
  ArenaMessages<v1::RunRequest, v1::RunResponse> run_messages_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeGraphService(Sessions& sessions, Dispatcher& dispatcher) {
  return std::make_unique<GraphService>(sessions, dispatcher);
}

}  // namespace tensorweir
