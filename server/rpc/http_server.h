// An HTTP server that knows nothing of what is served over it.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/account.h"

namespace tensorweir {

class Tls;

struct HttpRequest {
  std::string_view method;
  std::string_view path;  // The path is as it was sent, with its escapes.
  // This returns a header's value, which is empty if there is none.
  absl::FunctionRef<std::string(const char* name)> header;
  std::string certificate_name;
  // This gives each piece of the body, inflated if it was compressed, to a function that may refuse
  // it.
  absl::FunctionRef<absl::Status(absl::FunctionRef<absl::Status(std::string_view)>)> read;
  // This is set soon after the client has gone, and when the server stops.
  const std::atomic<bool>& cancelled;
};

struct HttpReply {
  int status = 200;
  std::string body;
  std::string type = "application/json";
  std::vector<std::pair<const char*, std::string>> headers;
  // If set, this pays for the body, and is kept until that has been sent.
  std::shared_ptr<const Charge> charge;
  // If not empty, this is sent in place of `body`, without a copy. It must last for ever.
  std::string_view constant_body = {};
};

// Turns each %XX into its byte.
std::string DecodePercents(const std::string& text);

// Each connection has a thread. The server listens until it is destroyed, which cancels the running
// requests.
class HttpServer {
 public:
  using Handler = std::function<HttpReply(const HttpRequest&)>;

  // Starts listening. `tls` may be null, and must outlive the result.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const std::string& host, int port,
                                                           Tls* tls, Handler handler);
  virtual ~HttpServer() = default;
};

}  // namespace tensorweir
