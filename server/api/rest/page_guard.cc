#include "server/api/rest/page_guard.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "re2/re2.h"

namespace tensorweir {
namespace {

// Returns HOST of HOST:PORT.
std::string_view WithoutPort(std::string_view authority) {
  const size_t colon = authority.rfind(':');
  return authority.ends_with(']') ? authority : authority.substr(0, colon);
}

bool Lists(const std::vector<std::string>& names, std::string_view host) {
  return std::ranges::any_of(names, [&](std::string_view name) {
    return absl::EqualsIgnoreCase(WithoutPort(name), absl::StripSuffix(host, "."));
  });
}

// Nobody can register an address, a name without a dot, or one in a domain that is set aside for
// private use.
bool IsBeyondPublicDns(std::string_view host) {
  static const RE2 pattern(R"((?i)[0-9.]+|\[.*\]|[^.]*|localhost\.|)"
                           R"(.*\.(localhost|localdomain|local|internal|home\.arpa)\.?)");
  return RE2::FullMatch(host, pattern);
}

absl::Status Denied(const auto&... parts) {
  return absl::PermissionDeniedError(absl::StrCat(parts...));
}

}  // namespace

absl::Status PageGuard::Check(const Request& request) const {
  const bool has_origin = !request.origin.empty();
  if (request.changes && has_origin)
    return Denied("a web page may not change what is served, and this request has the Origin ",
                  Quote(request.origin));
  // A browser adds a client certificate by itself, but never a token.
  if (request.has_token) return absl::OkStatus();
  if (allows_cors && !request.changes && !request.is_private) return absl::OkStatus();

  // A server beyond loopback goes by names that it cannot know, so only a sign of a page or a
  // change has them checked. With TLS, the browser has checked the name against the certificate.
  const std::string_view host = WithoutPort(request.host);
  const bool checks_host =
      !has_tls && (request.changes || has_origin || (request.is_get && is_loopback));
  if (checks_host && !IsBeyondPublicDns(host) && !Lists(own_names, host) && !Lists(hosts, host))
    return Denied("the Host ", Quote(host),
                  " is not known to be this server's name, so a web page ",
                  "may have sent the request; if it is, add it to --rest_allowed_hosts");
  if (!has_origin) return absl::OkStatus();

  std::string_view page = request.origin;
  if ((absl::ConsumePrefix(&page, "http://") || absl::ConsumePrefix(&page, "https://")) &&
      (absl::EqualsIgnoreCase(page, request.host) || Lists(hosts, WithoutPort(page))))
    return absl::OkStatus();
  return Denied("a page of ", Quote(request.origin), " may not call this server; see ",
                "--rest_allowed_hosts and --rest_api_enable_cors_support");
}

}  // namespace tensorweir
