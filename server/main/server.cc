#include "server/main/server.h"

#include "grpcpp/ext/proto_server_reflection_plugin.h"

#include "grpcpp/server_builder.h"
#include "server/api/health/health_service.h"
#include "server/api/kserve/grpc_service.h"
#include "server/api/native/graph_service.h"
#include "server/api/tf_master/master_service.h"
#include "server/api/tf_serving/serving_services.h"
#include "server/models/publishing.h"
#include "server/rpc/grpc_internals.h"
#include "server/sessions/lost_values.h"
#include "server/support/addresses.h"
#include "server/support/periodic.h"
#include "spdlog/spdlog.h"

namespace tensorweir {

absl::StatusOr<std::string> Server::Start(const Evaluators& evaluators) {
  const Access& access = settings_.access;
  ASSIGN_OR_RETURN(tls_, Tls::Open(access.tls));
  tenants_ = std::make_unique<Tenants>(access.callers, settings_.max_requests, evaluators,
                                       settings_.sessions);
  RETURN_IF_ERROR(EnrollTenants());
  if (!settings_.state_dir.empty()) {
    auto state = StateDir::Open(settings_.state_dir, settings_.state_pause, *tenants_);
    RETURN_IF_ERROR(WithContext(state.status(), "--state_dir"));
    state_ = *std::move(state);
  }
  serving_.emplace(*tenants_, settings_.folders, settings_.packs_outputs);
  RETURN_IF_ERROR(settings_.folders.config_file.empty()
                      ? serving_->folders.Start(settings_.folders.config)
                      : config_watcher_.emplace(serving_->folders, settings_.folders).Start());
  for (Tenant* tenant : tenants_->all()) Republish(serving_->models, *tenant);
  if (state_ != nullptr) {
    constexpr std::chrono::seconds kPause(1);
    AttachAdapters();
    attacher_ = Periodically(kPause, [this] { AttachAdapters(); });
  }
  jobs_.emplace(*serving_, settings_.max_jobs);
  graph_service_ = services_.emplace_back(MakeGraphService(*serving_, *jobs_, dispatcher_)).get();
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
  ASSIGN_OR_RETURN(std::string address, StartGrpc());
  for (Tenant* tenant : tenants_->all()) jobs_->Resume(*tenant);
  if (state_ != nullptr && evaluators.size() > 1) {
    recoverer_ = Periodically(std::chrono::milliseconds(250), [this, evaluators] {
      if (HasLostDevice(evaluators)) RecoverSessions();
    });
  }
  return address;
}

void Server::Reload() {
  const auto report = [](std::string_view what, const absl::Status& status) {
    if (status.ok()) return spdlog::info("SIGHUP: the {} are reloaded", what);
    spdlog::error("SIGHUP: the {} stay as they were: {}", what, status.message());
  };
  const Callers& callers = settings_.access.callers;
  if (!callers.tenants_file.empty()) report("tenants", EnrollTenants());
  if (!callers.token_file.empty()) report("tokens", EnrollTenants());
  if (tls_ != nullptr) report("certificates", tls_->Reload());
  if (config_watcher_) config_watcher_->RereadSoon();
  if (!config_watcher_ && tls_ == nullptr && tenants_->sole() != nullptr)
    spdlog::info("SIGHUP: the flags name no file to reload");
}

absl::Status Server::EnrollTenants() {
  ASSIGN_OR_RETURN(Roster roster, Roster::Read(settings_.access.callers));
  RETURN_IF_ERROR(CheckExposure(roster));
  RETURN_IF_ERROR(tenants_->Enroll(std::move(roster), [&](Tenant& tenant) {
    return state_ == nullptr ? absl::OkStatus() : state_->Add(tenant);
  }));
  for (Tenant* tenant : tenants_->all()) {
    if (!jobs_ || !tenants_->Has(tenant->settings.name)) continue;
    Republish(serving_->models, *tenant);
    jobs_->Resume(*tenant);
  }
  return absl::OkStatus();
}

absl::Status Server::CheckExposure(const Roster& roster) const {
  const Access& access = settings_.access;
  if (IsLocal(access.host)) return absl::OkStatus();
  if (roster.anonymous &&
      (tls_ == nullptr || tls_->client_certificate() != Tls::ClientCertificate::kRequired)) {
    if (!access.is_insecure) {
      return FailedPrecondition(
          "--host ", Quote(access.host),
          " is not loopback, and callers need show nothing: add --token_file, --tls_client_ca or a "
          "--tenants_file with no anonymous tenant, or else say --insecure");
    }
    spdlog::warn("--insecure: whoever can reach this machine can use the server");
  } else if (tls_ == nullptr) {
    spdlog::warn("without --tls_cert, tokens and data cross the network in the clear");
  }
  return absl::OkStatus();
}

absl::Status Server::StartHttp(const std::string& host, int port) {
  RestSettings rest = settings_.rest;
  rest.pages.has_tls = tls_ != nullptr;
  rest.pages.is_loopback = port != 0 && IsLocal(host);
  rest.pages.own_names = {host, HostName()};
  ASSIGN_OR_RETURN(
      http_.emplace_back(),
      HttpServer::Start(host, port, tls_.get(),
                        std::bind_front(AnswerRest, std::ref(*serving_), std::cref(*graph_service_),
                                        std::ref(dispatcher_), std::move(rest))));
  spdlog::info("REST API on {}", Address(host, port));
  if (port != 0 && settings_.rest.has_console)
    spdlog::info("console at {}://{}/", tls_ == nullptr ? "http" : "https", Address(host, port));
  return absl::OkStatus();
}

void Server::AttachAdapters() {
  for (Tenant* tenant : tenants_->all()) {
    const absl::Status status = AttachBases(serving_->models, *tenant);
    // A failure that repeats at every attempt is logged once.
    if (std::exchange(attach_faults_[tenant], status) != status && !status.ok())
      spdlog::warn("tenant {}: {}", Quote(tenant->settings.name), status.message());
  }
}

void Server::RecoverSessions() {
  for (Tenant* tenant : tenants_->all()) {
    const auto replaced = tenant->sessions.RecoverDurables();
    if (replaced.empty()) continue;
    for (const auto& open : replaced) Retire(serving_->models, *tenant, open);
    Republish(serving_->models, *tenant);
    jobs_->Resume(*tenant);
  }
}

void Server::CloseIdleSessions() {
  bool has_freed = false;
  for (Tenant* tenant : tenants_->all())
    has_freed |= tenant->sessions.CloseIdle(settings_.session_idle);
  if (has_freed) tenants_->system().sessions.ReleaseIdleMemory();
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
  ASSIGN_OR_RETURN(const std::shared_ptr<grpc::ServerCredentials> credentials,
                   tls_ == nullptr ? grpc::InsecureServerCredentials() : tls_->ForGrpc());
  builder.AddListeningPort(address, credentials, &bound_port_);
  if (!access.socket_path.empty())
    builder.AddListeningPort("unix:" + access.socket_path, credentials);
  for (const auto& argument : settings_.channel_arguments) {
    std::visit([&](const auto& value) { builder.AddChannelArgument(argument.first, value); },
               argument.second);
  }
  std::ranges::move(MakeMasterServices(*tenants_, dispatcher_), std::back_inserter(services_));
  services_.push_back(MakePredictionService(*serving_, dispatcher_));
  services_.push_back(MakeModelService(*serving_, dispatcher_));
  services_.push_back(MakeInferenceService(*serving_, dispatcher_));
  services_.push_back(MakeHealthService(*serving_, dispatcher_));
  for (const auto& service : services_) builder.RegisterService(service.get());
  std::unique_ptr<grpc::ServerCompletionQueue> queue = builder.AddCompletionQueue();
  server_ = builder.BuildAndStart();
  if (server_ == nullptr) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", address, access.socket_path.empty() ? "" : " and ", access.socket_path,
        ": the port is in use or not permitted, or the host is not this machine"));
  }
  if (IsLocal(access.host)) SendUnpaced(bound_port_);
  dispatcher_.Start(std::move(queue), settings_.busy_poll);
  for (const auto& service : services_) service->Listen();
  return Address(access.host, bound_port_);
}

absl::Status Server::Stop(std::chrono::seconds delay, std::chrono::seconds grace) {
  dispatcher_.GiveNotice();
  recoverer_ = {};
  jobs_->Interrupt();
  // Whoever sent the signal may kill the process before the calls have ended.
  for (Tenant* tenant : tenants_->all()) {
    for (const auto& [name, open] : tenant->sessions.List())
      tenant->sessions.SaveSoonIfDurable(*open);
  }
  std::this_thread::sleep_for(delay);
  const auto deadline = std::chrono::steady_clock::now() + grace;
  if (!dispatcher_.Drain(grace)) spdlog::warn("cancelling the calls that are still running");
  dispatcher_.EndQueries(deadline, [&] {
    // The last replies need time to leave.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    HangUp(bound_port_, socket_paths_);
  });
  // The last replies get a moment to leave. Idle clients never end by themselves.
  server_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
  http_.clear();
  serving_->folders.Stop();
  dispatcher_.Stop();
  jobs_->Stop();
  return state_ == nullptr ? absl::OkStatus() : state_->Stop();
}

}  // namespace tensorweir
