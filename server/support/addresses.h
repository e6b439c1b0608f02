// Where the server listens.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace tensorweir {

// A host that starts with this is the path of a Unix socket, and has no port.
inline constexpr std::string_view kUnixScheme = "unix:";

// As a gRPC client spells it.
std::string Address(const std::string& host, int port);

// An IPv6 address as the system takes it. Any other host is unchanged.
std::string_view WithoutBrackets(std::string_view host);

// Whether only programs on this machine can reach the host.
bool IsLocal(const std::string& host);

// Removes a socket that a dead server left at `path`, and refuses one that is in use.
absl::Status ClearSocket(const std::string& path);

}  // namespace tensorweir
