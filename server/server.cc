#include "server/server.h"

#include <climits>

#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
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

absl::StatusOr<std::string> Server::Start(const std::string& host, int port) {
  grpc::EnableDefaultHealthCheckService(true);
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
  builder.SetMaxReceiveMessageSize(INT_MAX);
  services_ = MakeMasterServices(sessions_, dispatcher_);
  services_.push_back(MakeGraphService(sessions_, dispatcher_));
  for (const auto& service : services_) builder.RegisterService(service.get());
  server_ = builder.BuildAndStart();
  if (server_ == nullptr) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on ", Address(host, port),
                     ": the port is in use or not permitted, or the host is not this machine"));
  }
  for (const char* name : {"tensorweir.v1.GraphService", "tensorflow.MasterService"})
    server_->GetHealthCheckService()->SetServingStatus(name, true);
  return Address(host, bound_port);
}

void Server::Stop(std::chrono::seconds grace) {
  server_->GetHealthCheckService()->Shutdown();
  if (!dispatcher_.Drain(grace)) spdlog::warn("cancelling the calls that are still running");
  // A moment for the last replies to leave. Health watchers and idle clients never end by
  // themselves.
  server_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
}

}  // namespace tensorweir
