// Wires the server's parts together, and starts, reloads and stops them.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "grpcpp/server.h"
#include "server/api/rest/rest_api.h"
#include "server/durable/state_dir.h"
#include "server/jobs/jobs.h"
#include "server/models/model_config_watcher.h"
#include "server/models/serving.h"
#include "server/rpc/channel_arguments.h"
#include "server/rpc/dispatcher.h"
#include "server/rpc/service.h"
#include "server/support/tls.h"

namespace tensorweir {

// The flags with similar names explain the fields of these two structs.
struct Access {
  std::string host;
  int port = 0;
  std::string socket_path;
  int rest_port = 0;
  std::string rest_socket_path;
  TlsFiles tls;
  Callers callers;
  bool is_insecure = false;
};
struct ServerSettings {
  Access access;
  RestSettings rest;
  ChannelArguments channel_arguments;
  int64_t max_requests = 0;
  int64_t max_jobs = 1;
  std::chrono::microseconds busy_poll{};
  std::chrono::seconds session_idle{};
  SessionDefaults sessions;
  FolderSettings folders;
  bool packs_outputs = false;
  std::string state_dir;
  std::chrono::seconds state_pause{};
};

// A Server has all the gRPC services, health and reflection on one port, and the REST API on
// another.
class Server {
 public:
  explicit Server(ServerSettings settings) : settings_(std::move(settings)) {}

  // Loads the models and the durable sessions, resumes their jobs, and returns gRPC's "HOST:PORT".
  // If it succeeds, Stop must follow.
  absl::StatusOr<std::string> Start(const Evaluators& evaluators);
  // Reads the tenants or tokens, the certificates and the models' configuration again. Each of the
  // three that is refused is logged, and stays as it was. The models load after it has returned.
  void Reload();
  // Interrupts the jobs, and goes on serving for `delay`, while health tells balancers to look
  // elsewhere. Then lets open calls finish, and cancels those that take longer than `grace`. Fails
  // if a durable session could not then be saved.
  absl::Status Stop(std::chrono::seconds delay, std::chrono::seconds grace);

 private:
  absl::Status EnrollTenants();
  absl::Status CheckExposure(const Roster& roster) const;
  absl::Status StartHttp(const std::string& host, int port);
  absl::StatusOr<std::string> StartGrpc();
  // Gives the adapters that came back from --state_dir their bases, as those come to be served.
  void AttachAdapters();
  // Brings durable sessions that have lost values with a device back, with their models and jobs.
  void RecoverSessions();
  void CloseIdleSessions();

  const ServerSettings settings_;
  std::unique_ptr<Tls> tls_;  // This is null without TLS.
  Dispatcher dispatcher_;
  std::unique_ptr<Tenants> tenants_;
  std::unique_ptr<StateDir> state_;
  std::optional<Serving> serving_;
  std::optional<Jobs> jobs_;
  std::optional<ModelConfigWatcher> config_watcher_;  // This exists only with --model_config_file.
  std::vector<std::unique_ptr<Service>> services_;
  const Service* graph_service_ = nullptr;  // The console calls this one of them.
  std::unique_ptr<grpc::Server> server_;
  int bound_port_ = 0;
  std::vector<std::string> socket_paths_;  // gRPC listens on these Unix sockets.
  std::vector<std::unique_ptr<HttpServer>> http_;
  std::map<const Tenant*, absl::Status> attach_faults_;  // Only AttachAdapters uses it.
  std::jthread attacher_;
  std::jthread recoverer_;
  std::jthread sweeper_;
};

}  // namespace tensorweir
