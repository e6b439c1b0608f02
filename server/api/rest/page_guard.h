// Keeps web pages from using the REST API through the browser of somebody who can reach it.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace tensorweir {

// A page has two ways in. It can send a request to another site, which the browser marks with
// `Origin`. Or its owner can point the page's own name at this server, which is DNS rebinding. Then
// `Host` has that name, and a GET has no `Origin`.
struct PageGuard {
  struct Request {
    bool is_get = false;
    bool changes = false;
    bool is_private = false;  // CORS opens neither the metrics nor the console.
    bool has_token = false;   // This says that the caller has shown a token that the server knows.
    std::string host;
    std::string origin;
  };

  // Fails with PERMISSION_DENIED if a page may have sent the request, and may not.
  absl::Status Check(const Request& request) const;

  bool allows_cors = false;
  std::vector<std::string> hosts = {};  // --rest_allowed_hosts gives these.
  // The rest describe the listener.
  std::vector<std::string> own_names = {};
  bool is_loopback = false;
  bool has_tls = false;
};

}  // namespace tensorweir
