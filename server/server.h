#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "grpcpp/server.h"
#include "server/dispatcher.h"
#include "server/service.h"
#include "server/sessions.h"

namespace tensorweir {

// All the services, health and reflection, on one port.
class Server {
 public:
  Server(Evaluators evaluators, SessionDefaults defaults)
      : sessions_(std::move(evaluators), std::move(defaults)) {}

  // Must be called before any other thread starts, since it sets an environment variable.
  static void ConfigureGrpc();

  // Returns "HOST:PORT". Port 0 picks a free one. If it succeeds, Stop must follow.
  absl::StatusOr<std::string> Start(const std::string& host, int port);
  // Lets open calls finish, and cancels those that take longer than `grace`.
  void Stop(std::chrono::seconds grace);

 private:
  Sessions sessions_;
  Dispatcher dispatcher_;
  std::vector<std::unique_ptr<Service>> services_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace tensorweir
