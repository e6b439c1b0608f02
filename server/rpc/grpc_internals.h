#pragma once

#include <span>
#include <string>

namespace tensorweir {

// Stops listening on the port and at the paths, and ends the connections to them after what has
// been written. Their descriptors stay open, for their owner to close.
//
// gRPC has no call for this. Its own shutdown answers the calls that are just then arriving with
// CANCELLED, which a proxy passes on. A call that gets no answer, it tries on another server.
void HangUp(int port, std::span<const std::string> socket_paths);

}  // namespace tensorweir
