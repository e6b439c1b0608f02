// Formats and checks the addresses on which the server listens.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace tensorweir {

// A host that starts with this is the path of a Unix socket, and has no port.
inline constexpr std::string_view kUnixScheme = "unix:";

// Returns the address as a gRPC client spells it.
std::string Address(const std::string& host, int port);

// Strips the brackets from an IPv6 address, as system calls need. Any other host is unchanged.
std::string_view WithoutBrackets(std::string_view host);

// Returns whether only programs on this machine can reach the host.
bool IsLocal(const std::string& host);

// Returns this machine's own name.
std::string HostName();

// Removes a socket that a dead server left at `path`, and refuses one that is in use.
absl::Status ClearSocket(const std::string& path);

}  // namespace tensorweir
