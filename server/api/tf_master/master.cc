#include "server/api/tf_master/master.h"

#include "core/graph/codec/graph_codec.h"
#include "core/tensor/codec/proto_codec.h"
#include "server/api/tf_master/master_session.h"
#include "server/sessions/run_call.h"
#include "server/sessions/run_metadata.h"

namespace tensorweir {
namespace {

// The tag makes Python show where the op was created.
absl::Status Tagged(const absl::Status& status) {
  const std::optional<std::string> node = FailedNodeOf(status);
  return node ? WithMessage(status, absl::StrCat(status.message(), "\n\t [[{{node ", *node, "}}]]"))
              : status;
}

absl::Status ReportStep(const absl::Status& status, const compat::RunStepRequest& request,
                        compat::RunStepResponse& response) {
  if (status.ok()) return status;
  absl::Status tagged = Tagged(status);
  if (!request.store_errors_in_response_body()) return tagged;
  response.set_status_code(tagged.raw_code());
  response.set_status_error_message(tagged.message());
  return absl::OkStatus();
}

// The client sends its whole graph, most of which a step may not need.
absl::Status Import(v1::GraphDef& def, OpenSession& open) {
  return Tagged(ImportGraph(std::move(def), Unsupported::kFailWhenRun, open.session.graph()));
}

RunRequest FetchesOf(const auto& message) {
  return {.fetches = {message.fetch().begin(), message.fetch().end()},
          .targets = {message.target().begin(), message.target().end()}};
}

// Returns the message's request, with feeds that have no values.
RunRequest NamesOf(const auto& message) {
  RunRequest run = FetchesOf(message);
  for (const std::string& name : message.feed()) run.feeds.push_back({name});
  return run;
}

absl::Status AddFeed(std::string_view name, v1::TensorProto& proto, RunRequest& run) {
  absl::StatusOr<Tensor> tensor = TakeTensor(proto);
  if (!tensor.ok()) return WithContext(tensor.status(), "the feed of " + Quote(name));
  run.feeds.push_back({name, *std::move(tensor)});
  return absl::OkStatus();
}

int64_t TimeoutOf(const compat::RunOptions& options, OpenSession& open) {
  return options.timeout_in_ms() > 0 ? options.timeout_in_ms()
                                     : MasterSession::Of(open).step_timeout_ms;
}

// Returns null unless the options ask for a trace.
std::shared_ptr<RunTrace> StartTrace(const compat::RunOptions& options, RunRequest& run) {
  auto trace = options.trace_level() > 0 ? std::make_shared<RunTrace>() : nullptr;
  run.trace = trace.get();
  return trace;
}

// Returns the same object, which counts against the tenant's quota for as long as it is kept.
template <typename T>
absl::StatusOr<std::shared_ptr<T>> Charged(const std::shared_ptr<T>& object, size_t bytes) {
  const auto holder = std::make_shared<std::pair<std::shared_ptr<T>, Charge>>(object, Charge());
  RETURN_IF_ERROR(holder->second.Add(static_cast<int64_t>(bytes)));
  return std::shared_ptr<T>(holder, object.get());
}

}  // namespace

absl::StatusOr<std::shared_ptr<OpenSession>> Master::Find(std::string_view handle) const {
  absl::StatusOr<std::shared_ptr<OpenSession>> open = sessions_.Find(handle);
  if (!open.ok()) return absl::AbortedError(open.status().message());
  return open;
}

absl::Status Master::Remember(int64_t request_id) {
  if (request_id == 0) return absl::OkStatus();
  const MutexLock lock(mutex_);
  if (!recent_ids_.insert(request_id).second)
    return absl::AbortedError(absl::StrCat("request ", request_id, " was received before"));
  ids_by_age_.push_back(request_id);
  if (ids_by_age_.size() > kRememberedRequests) {
    recent_ids_.erase(ids_by_age_.front());
    ids_by_age_.pop_front();
  }
  return absl::OkStatus();
}

absl::Status Master::CreateSession(compat::CreateSessionRequest& request,
                                   compat::CreateSessionResponse& response) {
  const compat::ConfigProto& config = request.config();
  const SessionOptions options{.allow_soft_placement = config.allow_soft_placement(),
                               .log_device_placement = config.log_device_placement(),
                               .from_master = true};
  ASSIGN_OR_RETURN(const auto open, sessions_.Make(options, config.isolate_session_state()
                                                                ? std::make_shared<VariableStore>()
                                                                : sessions_.SharedVariables()));
  MasterSession::Of(*open).step_timeout_ms = config.operation_timeout_in_ms();
  RETURN_IF_ERROR(Import(*request.mutable_graph_def(), *open));
  ASSIGN_OR_RETURN(*response.mutable_session_handle(), sessions_.Add("", open));
  return absl::OkStatus();
}

absl::Status Master::ExtendSession(compat::ExtendSessionRequest& request,
                                   compat::ExtendSessionResponse& response) {
  ASSIGN_OR_RETURN(const auto open, Find(request.session_handle()));
  MasterSession& state = MasterSession::Of(*open);
  const MutexLock lock(state.version_mutex);
  if (request.current_graph_version() != state.graph_version) {
    return absl::AbortedError(absl::StrCat("the graph is at version ", state.graph_version,
                                           ", not ", request.current_graph_version()));
  }
  RETURN_IF_ERROR(Import(*request.mutable_graph_def(), *open));
  response.set_new_graph_version(++state.graph_version);
  return absl::OkStatus();
}

absl::Status Master::ListDevices(const compat::ListDevicesRequest& request,
                                 compat::ListDevicesResponse& response) {
  if (!request.session_handle().empty()) {
    if (const auto open = Find(request.session_handle()); !open.ok())
      return InvalidArgument(open.status().message());
  }
  for (const auto& evaluator : sessions_.evaluators()) {
    const DeviceInfo info = evaluator->device();
    if (!info.is_usable()) continue;
    compat::DeviceAttributes& device = *response.add_local_device();
    device.set_name(FullName(info));
    device.set_device_type(info.type);
    device.set_memory_limit(info.memory_bytes);
    device.set_physical_device_desc(info.description);
    device.set_incarnation(response.local_device_size());  // Only needs to be other than zero.
  }
  return absl::OkStatus();
}

absl::Status Master::CloseSession(const compat::CloseSessionRequest& request,
                                  compat::CloseSessionResponse&) {
  const absl::Status status = sessions_.Close(request.session_handle());
  return status.ok() ? status : absl::AbortedError(status.message());
}

absl::Status Master::Reset(const compat::ResetRequest& request, compat::ResetResponse&) {
  for (const auto& [name, open] : sessions_.List()) {
    if (open->options.from_master)
      sessions_.Close(name).IgnoreError();  // Its client may be closing it too.
  }
  const std::shared_ptr<VariableStore> variables = sessions_.SharedVariables();
  if (request.container().empty()) variables->Drop("");
  for (const std::string& container : request.container()) variables->Drop(container);
  return absl::OkStatus();
}

DeferredWork Master::RunStep(compat::RunStepRequest& request, compat::RunStepResponse& response) {
  DeferredWork work = BeginStep(request, response);
  if (work.ok()) return work;
  RETURN_IF_ERROR(ReportStep(work.status(), request, response));
  return PooledWork();
}

DeferredWork Master::BeginStep(compat::RunStepRequest& request, compat::RunStepResponse& response) {
  RETURN_IF_ERROR(Remember(request.request_id()));
  ASSIGN_OR_RETURN(const auto open, Find(request.session_handle()));
  std::shared_ptr<PartialRun> partial;
  if (const std::string& handle = request.partial_run_handle(); !handle.empty()) {
    MasterSession& state = MasterSession::Of(*open);
    const MutexLock lock(state.handles_mutex);
    if (!state.partial_runs.contains(handle))
      return InvalidArgument("there is no partial run ", Quote(handle));
    partial = state.partial_runs[handle];
  }
  RunRequest run = FetchesOf(request);
  for (compat::NamedTensorProto& feed : *request.mutable_feed())
    RETURN_IF_ERROR(AddFeed(feed.name(), *feed.mutable_tensor(), run));
  const auto reply = [&, open, partial,
                      trace = StartTrace(request.options(), run)](const RunResult& result) {
    if (trace != nullptr)
      EncodeTrace(*trace, open->session.devices(), *response.mutable_metadata());
    if (partial != nullptr && (!result.ok() || partial->IsFinished())) {
      MasterSession& state = MasterSession::Of(*open);
      const MutexLock lock(state.handles_mutex);
      state.partial_runs.erase(request.partial_run_handle());
    }
    for (int i = 0; result.ok() && i < request.fetch_size(); ++i) {
      compat::NamedTensorProto& named = *response.add_tensor();
      named.set_name(request.fetch(i));
      EncodeTensor((*result)[i], *named.mutable_tensor());
    }
    return ReportStep(result.status(), request, response);
  };
  return BeginRun(sessions_.meter(), open, std::move(run), TimeoutOf(request.options(), *open),
                  reply, partial);
}

absl::Status Master::PartialRunSetup(const compat::PartialRunSetupRequest& request,
                                     compat::PartialRunSetupResponse& response) {
  RETURN_IF_ERROR(Remember(request.request_id()));
  ASSIGN_OR_RETURN(const auto open, Find(request.session_handle()));
  ASSIGN_OR_RETURN(auto partial, PartialRun::Begin(open->session, NamesOf(request)));
  MasterSession& state = MasterSession::Of(*open);
  const MutexLock lock(state.handles_mutex);
  response.set_partial_run_handle(absl::StrCat(state.next_handle++));
  state.partial_runs[response.partial_run_handle()] = std::move(partial);
  return absl::OkStatus();
}

absl::Status Master::MakeCallable(const compat::MakeCallableRequest& request,
                                  compat::MakeCallableResponse& response) {
  RETURN_IF_ERROR(Remember(request.request_id()));
  ASSIGN_OR_RETURN(const auto open, Find(request.session_handle()));
  if (request.options().tensor_connection_size() > 0)
    return Unimplemented("tensor connections are not supported");
  RETURN_IF_ERROR(open->session.Resolve(NamesOf(request.options())).status());
  ASSIGN_OR_RETURN(auto callable,
                   Charged(std::make_shared<compat::CallableOptions>(request.options()),
                           request.options().SpaceUsedLong()));
  MasterSession& state = MasterSession::Of(*open);
  const MutexLock lock(state.handles_mutex);
  response.set_handle(state.next_handle++);
  state.callables[response.handle()] = std::move(callable);
  return absl::OkStatus();
}

absl::Status Master::ReleaseCallable(const compat::ReleaseCallableRequest& request,
                                     compat::ReleaseCallableResponse&) {
  ASSIGN_OR_RETURN(const auto open, Find(request.session_handle()));
  MasterSession& state = MasterSession::Of(*open);
  const MutexLock lock(state.handles_mutex);
  state.callables.erase(request.handle());
  return absl::OkStatus();
}

DeferredWork Master::RunCallable(compat::RunCallableRequest& request,
                                 compat::RunCallableResponse& response) {
  RETURN_IF_ERROR(Remember(request.request_id()));
  ASSIGN_OR_RETURN(const auto open, Find(request.session_handle()));
  std::shared_ptr<const compat::CallableOptions> callable;
  MasterSession& state = MasterSession::Of(*open);
  if (const MutexLock lock(state.handles_mutex); state.callables.contains(request.handle()))
    callable = state.callables[request.handle()];
  if (callable == nullptr) return InvalidArgument("there is no callable ", request.handle());
  if (request.feed_size() != callable->feed_size())
    return InvalidArgument("the callable takes ", callable->feed_size(), " feeds, not ",
                           request.feed_size());
  RunRequest run = FetchesOf(*callable);
  for (int i = 0; i < request.feed_size(); ++i)
    RETURN_IF_ERROR(AddFeed(callable->feed(i), *request.mutable_feed(i), run));
  // The reply holds the callable, whose names the run uses.
  const auto reply = [&response, callable, devices = open->session.devices(),
                      trace = StartTrace(callable->run_options(), run)](const RunResult& result) {
    if (!result.ok()) return Tagged(result.status());
    if (trace != nullptr) EncodeTrace(*trace, devices, *response.mutable_metadata());
    for (const Tensor& tensor : *result) EncodeTensor(tensor, *response.add_fetch());
    return absl::OkStatus();
  };
  return BeginRun(sessions_.meter(), open, std::move(run),
                  TimeoutOf(callable->run_options(), *open), reply);
}

}  // namespace tensorweir
