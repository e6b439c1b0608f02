// Routes and answers the requests of TensorFlow Serving's REST API, and those for metrics.
#pragma once

#include <chrono>

#include "server/rpc/dispatcher.h"
#include "server/rpc/http_server.h"

namespace tensorweir {

struct Serving;

struct RestSettings {
  std::chrono::milliseconds timeout{};  // Zero is no limit.
  std::vector<std::string> metrics_paths;
  bool allows_cors = false;
};

// Answers on the calling thread, which it may block.
HttpReply AnswerRest(Serving& serving, Dispatcher& dispatcher, const RestSettings& settings,
                     const HttpRequest& request);

}  // namespace tensorweir
