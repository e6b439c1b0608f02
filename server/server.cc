#include "server/server.h"

#include <climits>
#include <cstdlib>

#include "grpcpp/ext/proto_server_reflection_plugin.h"

#include "grpcpp/server_builder.h"
#include "server/services.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

std::string Address(const std::string& host, int port) {
  const bool bare_ipv6 = host.find(':') != std::string::npos && !host.starts_with('[');
  return absl::StrCat(bare_ipv6 ? "[" + host + "]" : host, ":", port);
}

}  // namespace

void Server::ConfigureGrpc() {
  // The thread that polls the completion queue then reads the socket too. Otherwise each request
  // passes through several of gRPC's threads, and waking them costs more than a small step.
  setenv("GRPC_EXPERIMENTS", "-event_engine_listener", /*overwrite=*/0);
}

absl::StatusOr<std::string> Server::Start(const std::string& host, int port) {
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int bound_port = 0;
  builder.AddListeningPort(Address(host, port), grpc::InsecureServerCredentials(), &bound_port);
  // By default two servers would share a port silently, each getting some of the connections.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // A window that is wide from the start lets a large feed arrive without pauses, and needs no
  // pings.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 16 << 20);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 4 << 20);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);  // Nothing serves its counters.
  // gRPC would refuse calls that come faster than a polling thread can take them.
  builder.AddChannelArgument(GRPC_ARG_SERVER_MAX_PENDING_REQUESTS, INT_MAX - 1);
  builder.AddChannelArgument(GRPC_ARG_SERVER_MAX_PENDING_REQUESTS_HARD_LIMIT, INT_MAX);
  builder.SetMaxReceiveMessageSize(INT_MAX);
  services_ = MakeMasterServices(sessions_, dispatcher_);
  services_.push_back(MakeGraphService(sessions_, dispatcher_));
  services_.push_back(MakeHealthService(dispatcher_));
  for (const auto& service : services_) builder.RegisterService(service.get());
  std::unique_ptr<grpc::ServerCompletionQueue> queue = builder.AddCompletionQueue();
  server_ = builder.BuildAndStart();
  if (server_ == nullptr) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on ", Address(host, port),
                     ": the port is in use or not permitted, or the host is not this machine"));
  }
  dispatcher_.Start(std::move(queue));
  for (const auto& service : services_) service->Listen();
  return Address(host, bound_port);
}

void Server::Stop(std::chrono::seconds grace) {
  if (!dispatcher_.Drain(grace)) spdlog::warn("cancelling the calls that are still running");
  // A moment for the last replies to leave. Idle clients never end by themselves.
  server_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
  dispatcher_.Stop();
}

}  // namespace tensorweir
