#include "server/support/addresses.h"

#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <climits>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/strip.h"
#include "base/files/file.h"

namespace tensorweir {
namespace {

bool IsLoopback(const sockaddr* address) {
  if (address->sa_family == AF_INET6)
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr);
  const in_addr_t number = ntohl(reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr);
  return number >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

}  // namespace

std::string Address(const std::string& host, int port) {
  if (host.starts_with(kUnixScheme)) return host;
  const bool bare_ipv6 = host.find(':') != std::string::npos && !host.starts_with('[');
  return absl::StrCat(bare_ipv6 ? "[" + host + "]" : host, ":", port);
}

std::string_view WithoutBrackets(std::string_view host) {
  return absl::StripSuffix(absl::StripPrefix(host, "["), "]");
}

bool IsLocal(const std::string& host) {
  if (host.starts_with(kUnixScheme)) return true;
  const std::string bare(WithoutBrackets(host));
  addrinfo* found = nullptr;
  if (getaddrinfo(bare.c_str(), nullptr, nullptr, &found) != 0) return false;
  const absl::Cleanup free = [found] { freeaddrinfo(found); };
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    if (!IsLoopback(each->ai_addr)) return false;
  }
  return true;
}

std::string HostName() {
  char name[HOST_NAME_MAX + 1] = {};
  return gethostname(name, HOST_NAME_MAX) == 0 ? name : "";
}

absl::Status ClearSocket(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof(address.sun_path))
    return InvalidArgument("a socket's path must have 1 to ", sizeof(address.sun_path) - 1,
                           " bytes, and ", Quote(path), " has ", path.size());
  if (std::error_code absent; !std::filesystem::is_socket(path, absent)) return absl::OkStatus();
  path.copy(address.sun_path, path.size());
  const Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (connect(*probe, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0 ||
      errno != ECONNREFUSED)
    return absl::UnavailableError("cannot listen on " + Quote(path) + ": it is in use");
  return unlink(path.c_str()) == 0 ? absl::OkStatus() : SystemError("remove", path);
}

}  // namespace tensorweir
