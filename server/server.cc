#include "server/server.h"

#include <climits>
#include <cstdlib>

#include "grpcpp/ext/proto_server_reflection_plugin.h"

#include "grpcpp/server_builder.h"
#include "server/periodic.h"
#include "server/services.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

std::string Address(const std::string& host, int port) {
  const bool bare_ipv6 = host.find(':') != std::string::npos && !host.starts_with('[');
  return absl::StrCat(bare_ipv6 ? "[" + host + "]" : host, ":", port);
}

std::shared_ptr<grpc::ServerCredentials> CredentialsFor(const TlsSettings& tls) {
  if (tls.key.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      tls.requires_client_certificate ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
      : tls.client_authority.empty()  ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                      : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls.client_authority;
  options.pem_key_cert_pairs.push_back({tls.key, tls.certificate});
  return grpc::SslServerCredentials(options);
}

}  // namespace

void Server::ConfigureGrpc() {
  // The thread that polls the completion queue then reads the socket too. Otherwise each request
  // passes through several of gRPC's threads, and waking them costs more than a small step.
  setenv("GRPC_EXPERIMENTS", "-event_engine_listener", /*overwrite=*/0);
}

absl::StatusOr<std::string> Server::Start(const Evaluators& evaluators) {
  ASSIGN_OR_RETURN(tenants_, Tenants::Open(settings_.tenants_file, settings_.max_requests,
                                           evaluators, settings_.sessions));
  RETURN_IF_ERROR(
      serving_.emplace(*tenants_, settings_.folders, settings_.packs_outputs).folders.Start());
  if (settings_.rest_port != 0) {
    ASSIGN_OR_RETURN(http_,
                     HttpServer::Start(settings_.host, settings_.rest_port, settings_.tls,
                                       std::bind_front(AnswerRest, std::ref(*serving_),
                                                       std::ref(dispatcher_), settings_.rest)));
    spdlog::info("REST API on {}", Address(settings_.host, settings_.rest_port));
  }
  if (settings_.session_idle.count() > 0) {
    constexpr int kSweepsPerLimit = 10;
    sweeper_ = Periodically(std::chrono::milliseconds(settings_.session_idle) / kSweepsPerLimit,
                            [this] { CloseIdleSessions(); });
  }
  return StartGrpc();
}

void Server::CloseIdleSessions() {
  bool has_freed = false;
  for (Tenant& tenant : tenants_->all())
    has_freed |= tenant.sessions.CloseIdle(settings_.session_idle);
  if (has_freed) tenants_->house().sessions.ReleaseIdleMemory();
}

absl::StatusOr<std::string> Server::StartGrpc() {
  const std::string address = Address(settings_.host, settings_.port);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int bound_port = 0;
  const auto credentials = CredentialsFor(settings_.tls);
  builder.AddListeningPort(address, credentials, &bound_port);
  if (!settings_.socket_path.empty())
    builder.AddListeningPort("unix:" + settings_.socket_path, credentials);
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
  services_ = MakeMasterServices(*tenants_, dispatcher_);
  services_.push_back(MakeGraphService(*serving_, dispatcher_));
  services_.push_back(MakePredictionService(*serving_, dispatcher_));
  services_.push_back(MakeModelService(*serving_, dispatcher_));
  services_.push_back(MakeHealthService(*tenants_, dispatcher_));
  for (const auto& service : services_) builder.RegisterService(service.get());
  std::unique_ptr<grpc::ServerCompletionQueue> queue = builder.AddCompletionQueue();
  server_ = builder.BuildAndStart();
  if (server_ == nullptr) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on ", address, settings_.socket_path.empty() ? "" : " and ",
                     settings_.socket_path,
                     ": the port is in use or not permitted, or the host is not this machine",
                     settings_.tls.key.empty() ? "" : ", or the key does not fit the certificate"));
  }
  dispatcher_.Start(std::move(queue));
  for (const auto& service : services_) service->Listen();
  return Address(settings_.host, bound_port);
}

void Server::Stop(std::chrono::seconds grace) {
  if (!dispatcher_.Drain(grace)) spdlog::warn("cancelling the calls that are still running");
  // A moment for the last replies to leave. Idle clients never end by themselves.
  server_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
  http_.reset();
  dispatcher_.Stop();
}

}  // namespace tensorweir
