// HTTP, apart from what is served over it.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace tensorweir {

struct HttpRequest {
  std::string_view method;
  std::string_view path;
  std::string_view authorization;
  std::string certificate_name;
  // Gives each piece of the body to a function that may refuse it.
  absl::FunctionRef<absl::Status(absl::FunctionRef<absl::Status(std::string_view)>)> read;
  // Set soon after the client has gone, and when the server stops.
  const std::atomic<bool>& cancelled;
};

struct HttpReply {
  int status = 200;
  std::string body;
  std::string type = "application/json";
};

// PEM text. Without a key there is no TLS.
struct TlsSettings {
  std::string key;
  std::string certificate;
  std::string client_authority;
  bool requires_client_certificate = false;
};

// Each connection has a thread. It listens until it is destroyed, which cancels what is running.
class HttpServer {
 public:
  using Handler = std::function<HttpReply(const HttpRequest&)>;

  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const std::string& host, int port,
                                                           const TlsSettings& tls, Handler handler);
  virtual ~HttpServer() = default;
};

}  // namespace tensorweir
