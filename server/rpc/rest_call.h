// What the protocols on the REST port share: a call that has been routed, and a request's body.
#pragma once

#include <functional>
#include <string>

#include "base/stop_token.h"
#include "server/rpc/http_server.h"
#include "server/tenants/tenant.h"

namespace tensorweir {

struct RestCall {
  // Anybody may ask for health, during a shutdown too. No web page may make a change.
  enum class Kind : uint8_t { kHealth, kQuery, kChange };

  std::string_view name;  // Metrics and logs use this name, which must be a constant.
  Kind kind;
  std::function<absl::StatusOr<HttpReply>(Tenant&, const StopToken&)> answer;
};

// Returns a successful reply with this body, or the error.
absl::StatusOr<HttpReply> JsonReply(absl::StatusOr<std::string> text);

// A RestBody counts against the thread's account, with room for what its JSON is parsed into.
class RestBody {
 public:
  // Reads the body, of which at most the first `json_bytes` will be parsed.
  absl::Status Read(const HttpRequest& request, const StopToken& stop,
                    size_t json_bytes = SIZE_MAX);
  std::string_view bytes() const { return bytes_; }

 private:
  std::string bytes_;
  Charge charge_;
};

}  // namespace tensorweir
