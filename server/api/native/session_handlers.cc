// The handlers for opening, listing and closing sessions.
#include "core/graph/codec/attr_codec.h"
#include "core/graph/codec/graph_codec.h"
#include "core/graph/op_registry.h"
#include "server/api/native/methods.h"
#include "server/models/publishing.h"
#include "tensorweir/v1/session.pb.h"

namespace tensorweir::native {
namespace {

template <typename Request>
absl::Status Import(Request& request, ImportOptions options, Graph& graph) {
  for (const v1::Collection& collection : request.collections()) {
    for (const std::string& node : collection.nodes())
      options.memberships.emplace_back(collection.name(), node);
  }
  return ImportGraph(std::move(*request.mutable_graph()),
                     request.allow_unknown_ops() ? Unsupported::kFailWhenRun : Unsupported::kRefuse,
                     graph, options);
}

void EncodeUsage(const DeviceCounters& counters, v1::DeviceUsage& usage) {
  usage.set_steps(counters.steps);
  usage.set_float32_steps(counters.float32_steps);
  usage.set_launches(counters.launches);
  usage.set_bytes_in(counters.bytes_in);
  usage.set_bytes_out(counters.bytes_out);
  usage.set_used_bytes(counters.used_bytes);
  usage.set_programs_built(counters.programs_built);
  usage.set_programs_loaded(counters.programs_loaded);
}

absl::Status CreateSession(const CallContext& call, v1::CreateSessionRequest& request,
                           v1::CreateSessionResponse& response) {
  if (request.durable()) RETURN_IF_ERROR(call.sessions.CheckDurablesAreKept());
  ASSIGN_OR_RETURN(
      const auto open,
      call.sessions.Make({.allow_soft_placement = request.allow_soft_placement(),
                          .log_device_placement = request.log_device_placement(),
                          .evaluators = {request.evaluators().begin(), request.evaluators().end()},
                          .data_parallel = request.data_parallel(),
                          .precision = request.precision()}));
  response.set_ranks(call.sessions.RanksOf(*open));
  open->pinned = request.pinned();
  GraphEdit(open->session.graph()).SetSeed(request.seed());
  RETURN_IF_ERROR(Import(request, {}, open->session.graph()));
  ASSIGN_OR_RETURN(*response.mutable_session(),
                   request.durable() ? call.sessions.AddDurable(request.session(), open, call.stop)
                                     : call.sessions.Add(request.session(), open));
  return absl::OkStatus();
}

absl::Status ExtendGraph(const CallContext& call, v1::ExtendGraphRequest& request,
                         v1::ExtendGraphResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  RETURN_IF_ERROR(
      Import(request, {request.prefix(), {request.input_map().begin(), request.input_map().end()}},
             open->session.graph()));
  response.set_node_count(open->session.graph().size());
  return absl::OkStatus();
}

absl::Status CloseSession(const CallContext& call, const v1::CloseSessionRequest& request,
                          v1::CloseSessionResponse&) {
  return CloseSession(call.serving.models, call.tenant, request.session());
}

absl::Status SetDurable(const CallContext& call, const v1::SetDurableRequest& request,
                        v1::SetDurableResponse&) {
  return call.sessions.SetDurable(request.session(), request.durable(), call.stop);
}

absl::Status ListSessions(const CallContext& call, const v1::ListSessionsRequest&,
                          v1::ListSessionsResponse& response) {
  for (const auto& [name, open] : call.sessions.List()) {
    const Session::Stats stats = open->session.stats();
    v1::SessionInfo& info = *response.add_sessions();
    info.set_session(name);
    info.set_pinned(open->pinned);
    info.set_durable(open->durability.is_durable);
    info.set_ranks(call.sessions.RanksOf(*open));
    info.set_precision(NameOf(open->session.options().precision));
    info.set_node_count(stats.nodes);
    info.set_variable_count(stats.variables.count);
    info.set_variable_bytes(stats.variables.bytes);
    info.set_run_count(stats.runs);
    info.set_cached_plans(stats.plans);
    info.set_cache_hits(stats.cache_hits);
    info.set_cache_misses(stats.cache_misses);
    info.set_plan_bytes(stats.plan_bytes);
    info.set_working_bytes(stats.working_bytes);
    info.set_dataset_bytes(open->DatasetBytes());
    const MutexLock lock(open->durability.mutex);
    if (open->durability.is_durable) info.set_save_error(AsText(open->durability.save_error));
  }
  return absl::OkStatus();
}

absl::Status ListDevices(const CallContext& call, const v1::ListDevicesRequest&,
                         v1::ListDevicesResponse& response) {
  for (const auto& evaluator : call.sessions.evaluators()) {
    const DeviceInfo info = evaluator->device();
    v1::Device& device = *response.add_devices();
    device.set_name(info.name());
    device.set_type(info.type);
    device.set_description(info.description);
    device.set_memory_bytes(info.memory_bytes);
    device.set_evaluator(info.evaluator);
    device.set_platform(info.platform);
    device.set_hardware_name(info.hardware_name);
    device.set_hardware_type(info.hardware_type);
    EncodeUsage(evaluator->counters, *device.mutable_usage());
    device.set_fault(AsText(evaluator->fault.status().message()));
    // A unit of work is four multiply-adds.
    device.set_product_gflops(8 * evaluator->rates.product_work_per_ns);
    for (const std::string& note : evaluator->notes) response.add_notes(AsText(note));
  }
  return absl::OkStatus();
}

absl::Status ListOps(const CallContext&, const v1::ListOpsRequest& request,
                     v1::ListOpsResponse& response) {
  Names names(request.names().begin(), request.names().end());
  if (names.empty()) {
    for (const auto& [name, op] : OpRegistry::Global().ops()) names.push_back(name);
  }
  for (std::string_view name : names) {
    const OpDef* op = OpRegistry::Global().Find(name);
    if (op == nullptr) return OpRegistry::Global().NoSuchOp(name);
    v1::OpInfo& info = *response.add_ops();
    info.set_has_gradient(op->has_gradient());
    info.set_is_composite(op->expand != nullptr);
    RETURN_IF_ERROR(EncodeOpDef(*op, *info.mutable_op()));
  }
  return absl::OkStatus();
}

absl::Status PinSession(const CallContext& call, const v1::PinSessionRequest& request,
                        v1::PinSessionResponse&) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  open->pinned = request.pinned();
  return absl::OkStatus();
}

absl::Status ClearCache(const CallContext& call, const v1::ClearCacheRequest& request,
                        v1::ClearCacheResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  response.set_dropped_plans(open->session.ClearCache());
  return absl::OkStatus();
}

}  // namespace

void AddSessionMethods(Methods& methods) {
  methods.Add("CreateSession", CreateSession);
  methods.Add("ExtendGraph", ExtendGraph);
  methods.Add("CloseSession", CloseSession);
  methods.Add("SetDurable", SetDurable);
  methods.Add("ListSessions", ListSessions);
  methods.Add("ListDevices", ListDevices);
  methods.Add("ListOps", ListOps);
  methods.Add("PinSession", PinSession);
  methods.Add("ClearCache", ClearCache);
}

}  // namespace tensorweir::native
