#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/graph.h"
#include "grpcpp/client_context.h"
#include "tensorweir/v1/graph_service.grpc.pb.h"

namespace tensorweir::client {

class Session;

// A connection to a server. Copies share it, and all can be used from any thread.
class Client {
 public:
  using Stub = v1::GraphService::Stub;

  // `target` is HOST:PORT. Nothing is sent until the first call. Each call may take `timeout`.
  explicit Client(const std::string& target, std::optional<std::chrono::milliseconds> timeout = {});

  // The server makes up a name if `name` is empty.
  absl::StatusOr<Session> CreateSession(const Graph& graph, const std::string& name = "") const;

  // Any RPC, as in Call(&Client::Stub::ListDevices, {}).
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request) const {
    grpc::ClientContext context;
    if (timeout_) context.set_deadline(std::chrono::system_clock::now() + *timeout_);
    Response response;
    const grpc::Status status = (*stub_.*method)(&context, request, &response);
    if (status.ok()) return response;
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  }

 private:
  std::shared_ptr<Stub> stub_;
  std::optional<std::chrono::milliseconds> timeout_;
};

using Feeds = std::vector<std::pair<Output, Tensor>>;

// A name on a server. The session there outlives this object unless Close is called.
class Session {
 public:
  // Joins a session that exists.
  Session(Client client, std::string name) : client_(std::move(client)), name_(std::move(name)) {}

  const std::string& name() const { return name_; }

  // Sends the nodes that `graph` has gained since CreateSession or the last Extend.
  absl::Status Extend(const Graph& graph);
  // Returns one tensor for each fetch.
  absl::StatusOr<std::vector<Tensor>> Run(Feeds feeds, const std::vector<Output>& fetches,
                                          const std::vector<Output>& targets = {}) const;
  // The gradient of the sum of `ys` for each x. The results can be fetched or built upon.
  absl::StatusOr<std::vector<Output>> AddGradients(const std::vector<Output>& ys,
                                                   const std::vector<Output>& xs) const;
  // Returns the target that takes one training step.
  absl::StatusOr<Output> Minimize(const Output& loss, const v1::Optimizer& optimizer) const;
  absl::Status Close() const;

 private:
  friend class Client;

  template <typename Request>
  Request NewRequest() const {
    Request request;
    request.set_session(name_);
    return request;
  }

  Client client_;
  std::string name_;
  int sent_nodes_ = 0;
};

}  // namespace tensorweir::client
