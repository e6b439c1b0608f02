// All that the server does with gRPC outside its public API. Check this file when gRPC's pin moves.
#pragma once

#include <span>
#include <string>

#include "google/protobuf/message.h"
#include "grpcpp/impl/service_type.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/byte_buffer.h"

namespace tensorweir {

// Makes the thread that polls the completion queue read the socket too. Otherwise each request
// passes through several of gRPC's threads, and waking them costs more than a small step. It sets
// an environment variable, so it must be called before any other thread starts.
void ReadSocketsOnPollingThreads();

// A RawService's methods take and give bytes, and are added by their paths. gRPC offers that only
// to generated code.
class RawService : public grpc::Service {
 protected:
  // `path` must outlive the service. The methods are numbered in the order in which they are added.
  void AddRawMethod(const std::string& path, int index, bool is_stream);
};

// These two use gRPC's own codec, which does not flatten the bytes first. Parsing empties them.
bool ParseMessage(grpc::ByteBuffer& bytes, google::protobuf::Message& message);
bool SerializeMessage(const google::protobuf::Message& message, grpc::ByteBuffer& bytes);

// Returns, after a read has failed, whether the stream broke off and was not ended by the client.
// The event that tells of a cancellation may not have come by then.
bool HasBrokenOff(grpc::ServerContext& context);

// Turns pacing off for the connections to `port`. A host whose default is BBR spaces out its
// packets even on loopback, where that only delays each large reply.
void SendUnpaced(int port);

// Stops listening on the port and at the paths, and ends the connections to them after what has
// been written. Their descriptors stay open, for their owner to close.
//
// gRPC has no call for this. Its own shutdown answers the calls that are just then arriving with
// CANCELLED, which a proxy passes on. But a proxy retries an unanswered call on another server.
void HangUp(int port, std::span<const std::string> socket_paths);

}  // namespace tensorweir
