#include "server/server.h"

#include <climits>
#include <cstdlib>

#include "grpcpp/ext/proto_server_reflection_plugin.h"

#include "grpcpp/server_builder.h"
#include "server/addresses.h"
#include "server/hang_up.h"
#include "server/periodic.h"
#include "server/services.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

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
  const Access& access = settings_.access;
  ASSIGN_OR_RETURN(tenants_, Tenants::Open(access.callers, settings_.max_requests, evaluators,
                                           settings_.sessions));
  RETURN_IF_ERROR(CheckExposure());
  if (!settings_.state_dir.empty()) {
    auto state = StateDir::Open(settings_.state_dir, settings_.state_pause, *tenants_);
    RETURN_IF_ERROR(WithContext(state.status(), "--state_dir"));
    state_ = *std::move(state);
  }
  RETURN_IF_ERROR(
      serving_.emplace(*tenants_, settings_.folders, settings_.packs_outputs).folders.Start());
  if (access.rest_port != 0) RETURN_IF_ERROR(StartHttp(access.host, access.rest_port));
  if (!access.rest_socket_path.empty()) {
    RETURN_IF_ERROR(ClearSocket(access.rest_socket_path));
    RETURN_IF_ERROR(StartHttp(absl::StrCat(kUnixScheme, access.rest_socket_path), 0));
  }
  if (settings_.session_idle.count() > 0) {
    constexpr int kSweepsPerLimit = 10;
    sweeper_ = Periodically(std::chrono::milliseconds(settings_.session_idle) / kSweepsPerLimit,
                            [this] { CloseIdleSessions(); });
  }
  return StartGrpc();
}

absl::Status Server::CheckExposure() const {
  const Access& access = settings_.access;
  if (IsLocal(access.host)) return absl::OkStatus();
  if (tenants_->admits_anybody() && !access.tls.requires_client_certificate) {
    if (!access.is_insecure) {
      return FailedPrecondition(
          "--host ", Quote(access.host),
          " is not loopback, and callers need show nothing: add --token_file, --tls_client_ca or a "
          "--tenants_file with no anonymous tenant, or else say --insecure");
    }
    spdlog::warn("--insecure: whoever can reach this machine can use the server");
  } else if (access.tls.key.empty()) {
    spdlog::warn("without --tls_cert, tokens and data cross the network in the clear");
  }
  return absl::OkStatus();
}

absl::Status Server::StartHttp(const std::string& host, int port) {
  ASSIGN_OR_RETURN(http_.emplace_back(),
                   HttpServer::Start(host, port, settings_.access.tls,
                                     std::bind_front(AnswerRest, std::ref(*serving_),
                                                     std::ref(dispatcher_), settings_.rest)));
  spdlog::info("REST API on {}", Address(host, port));
  return absl::OkStatus();
}

void Server::CloseIdleSessions() {
  bool has_freed = false;
  for (Tenant& tenant : tenants_->all())
    has_freed |= tenant.sessions.CloseIdle(settings_.session_idle);
  if (has_freed) tenants_->house().sessions.ReleaseIdleMemory();
}

absl::StatusOr<std::string> Server::StartGrpc() {
  const Access& access = settings_.access;
  const std::string address = Address(access.host, access.port);
  // gRPC would take a socket away from a server that is running.
  if (access.host.starts_with(kUnixScheme))
    socket_paths_.push_back(access.host.substr(kUnixScheme.size()));
  if (!access.socket_path.empty()) socket_paths_.push_back(access.socket_path);
  for (const std::string& path : socket_paths_) RETURN_IF_ERROR(ClearSocket(path));
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  const auto credentials = CredentialsFor(access.tls);
  builder.AddListeningPort(address, credentials, &bound_port_);
  if (!access.socket_path.empty())
    builder.AddListeningPort("unix:" + access.socket_path, credentials);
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
  // gRPC's own refusal names no flag, so it is left for what is far too large.
  constexpr int64_t kSlackBytes = 64 << 20;
  builder.SetMaxReceiveMessageSize(
      static_cast<int>(std::min<int64_t>(limits.message_bytes + kSlackBytes, INT_MAX)));
  services_ = MakeMasterServices(*tenants_, dispatcher_);
  services_.push_back(MakeGraphService(*serving_, dispatcher_));
  services_.push_back(MakePredictionService(*serving_, dispatcher_));
  services_.push_back(MakeModelService(*serving_, dispatcher_));
  services_.push_back(MakeHealthService(*tenants_, dispatcher_));
  for (const auto& service : services_) builder.RegisterService(service.get());
  std::unique_ptr<grpc::ServerCompletionQueue> queue = builder.AddCompletionQueue();
  server_ = builder.BuildAndStart();
  if (server_ == nullptr) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", address, access.socket_path.empty() ? "" : " and ", access.socket_path,
        ": the port is in use or not permitted, or the host is not this machine",
        access.tls.key.empty() ? "" : ", or the key does not fit the certificate"));
  }
  dispatcher_.Start(std::move(queue), settings_.busy_poll);
  for (const auto& service : services_) service->Listen();
  return Address(access.host, bound_port_);
}

absl::Status Server::Stop(std::chrono::seconds delay, std::chrono::seconds grace) {
  dispatcher_.GiveNotice();
  std::this_thread::sleep_for(delay);
  const auto deadline = std::chrono::steady_clock::now() + grace;
  if (!dispatcher_.Drain(grace)) spdlog::warn("cancelling the calls that are still running");
  dispatcher_.EndQueries(deadline, [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));  // For the last replies to leave.
    HangUp(bound_port_, socket_paths_);
  });
  // A moment for the last replies to leave. Idle clients never end by themselves.
  server_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
  http_.clear();
  dispatcher_.Stop();
  return state_ == nullptr ? absl::OkStatus() : state_->Stop();
}

}  // namespace tensorweir
