// Admits each request of the REST port, and hands it to its protocol, the console or the metrics.
#pragma once

#include <chrono>

#include "server/api/rest/page_guard.h"
#include "server/rpc/dispatcher.h"
#include "server/rpc/http_server.h"

namespace tensorweir {

class Service;
struct Serving;

struct RestSettings {
  std::chrono::milliseconds timeout{};  // Zero is no limit.
  std::vector<std::string> metrics_paths;
  PageGuard pages;
  bool has_console = true;
};

// Answers on the calling thread, which it may block.
HttpReply AnswerRest(Serving& serving, const Service& graph_service, Dispatcher& dispatcher,
                     const RestSettings& settings, const HttpRequest& request);

}  // namespace tensorweir
