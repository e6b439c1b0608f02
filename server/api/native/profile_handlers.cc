// The handlers for profiling a run.
#include "google/protobuf/struct.pb.h"
#include "google/protobuf/util/json_util.h"
#include "server/api/native/methods.h"
#include "server/api/native/predict_query.h"
#include "server/sessions/run_metadata.h"
#include "tensorweir/v1/inspection.pb.h"

namespace tensorweir::native {
namespace {

namespace pb = google::protobuf;

void AddUp(const RunTrace& trace, std::span<const DeviceInfo> devices,
           v1::ProfileResponse& response) {
  absl::flat_hash_map<std::tuple<const Node*, std::string_view, int>, v1::NodeProfile*> rows;
  absl::flat_hash_set<std::pair<const v1::NodeProfile*, const Node*>> listed;
  auto first = std::chrono::nanoseconds::max();
  auto last = std::chrono::nanoseconds::min();
  for (const RunTrace::Step& step : trace.steps) {
    v1::NodeProfile*& row = rows[{step.node, step.kind, step.device}];
    if (row == nullptr) {
      row = response.add_nodes();
      row->set_node(step.node->name);
      row->set_op(step.node->op_name);
      row->set_kind(step.kind);
      row->set_device(devices[step.device].name());
    }
    for (const Node* node : step.note.fused) {
      if (listed.emplace(row, node).second) row->add_fused_nodes(node->name);
    }
    row->set_steps(row->steps() + 1);
    row->set_nanos(row->nanos() + step.duration.count());
    row->clear_results();
    for (const TensorType& type : step.note.outputs) {
      row->set_bytes(row->bytes() + NumElements(type.shape) * SizeOf(type.dtype));
      row->add_results(absl::StrCat(type));
    }
    first = std::min(first, step.start);
    last = std::max(last, step.start + step.duration);
  }
  std::stable_sort(response.mutable_nodes()->pointer_begin(),
                   response.mutable_nodes()->pointer_end(),
                   [](const auto* a, const auto* b) { return a->nanos() > b->nanos(); });
  if (!trace.steps.empty()) response.set_total_nanos((last - first).count());
  response.set_dropped_steps(trace.dropped_steps);
}

// The trace shows each device as a thread of one process.
absl::Status WriteChromeTrace(const RunTrace& trace, std::span<const DeviceInfo> devices,
                              std::string& json) {
  pb::Struct root;
  pb::ListValue& events = *(*root.mutable_fields())["traceEvents"].mutable_list_value();
  const auto add = [&](const char* phase, const std::string& name,
                       int device) -> pb::Map<std::string, pb::Value>& {
    auto& event = *events.add_values()->mutable_struct_value()->mutable_fields();
    event["ph"].set_string_value(phase);
    event["name"].set_string_value(name);
    event["pid"].set_number_value(1);
    event["tid"].set_number_value(device + 1);
    return event;
  };
  const auto args_of = [](auto& event) -> auto& {
    return *event["args"].mutable_struct_value()->mutable_fields();
  };
  for (int device = 0; device < std::ssize(devices); ++device)
    args_of(add("M", "thread_name", device))["name"].set_string_value(devices[device].name());
  using Micros = std::chrono::duration<double, std::micro>;
  for (const RunTrace::Step& step : trace.steps) {
    auto& event = add("X", step.node->name, step.device);
    event["cat"].set_string_value(step.kind);
    event["ts"].set_number_value(Micros(step.start).count());
    event["dur"].set_number_value(Micros(step.duration).count());
    auto& args = args_of(event);
    args["op"].set_string_value(step.node->op_name);
    args["results"].set_string_value(absl::StrJoin(step.note.outputs, ", "));
    for (const Node* node : step.note.fused)
      args["fused"].mutable_list_value()->add_values()->set_string_value(node->name);
  }
  return pb::util::MessageToJsonString(root, &json);
}

absl::Status ProfileRun(const CallContext& call, Session& session, RunRequest run,
                        const v1::ProfileRequest& request, v1::ProfileResponse& response) {
  RETURN_IF_ERROR(session.Prepare(run, call.stop).status());
  for (int64_t i = 0; i < request.warmup_runs(); ++i)
    RETURN_IF_ERROR(session.Run(run, call.stop).status());
  RunTrace trace;
  run.trace = &trace;
  RETURN_IF_ERROR(session.Run(run, call.stop).status());
  AddUp(trace, session.devices(), response);
  if (request.step_stats()) {
    compat::RunMetadata metadata;
    EncodeTrace(trace, session.devices(), metadata);
    response.set_step_stats(metadata.step_stats().SerializeAsString());
  }
  if (!request.chrome_trace()) return absl::OkStatus();
  return WriteChromeTrace(trace, session.devices(), *response.mutable_chrome_trace());
}

absl::Status Profile(const CallContext& call, v1::ProfileRequest& request,
                     v1::ProfileResponse& response) {
  if (!request.has_predict()) {
    ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.run().session()));
    ASSIGN_OR_RETURN(RunRequest run, TakeRun(open->session.graph(), *request.mutable_run()));
    return ProfileRun(call, open->session, std::move(run), request, response);
  }
  if (request.has_run()) return InvalidArgument("a profile takes `run` or `predict`, not both");
  v1::PredictRequest& predict = *request.mutable_predict();
  ASSIGN_OR_RETURN(const auto model,
                   FindOwnModel(call.serving.models, call.tenant, predict, "profile"));
  if (model->adapter != nullptr)
    return Unimplemented("an adapter that shares its base's batches has no profile of its own; ",
                         "profile a run of its session");
  ASSIGN_OR_RETURN(Query query, TakeQuery(model, predict));
  RETURN_IF_ERROR(query.Fetch(NamesIn(predict.outputs())).status());
  return ProfileRun(call, model->open->session, query.run(), request, response);
}

}  // namespace

void AddProfileMethods(Methods& methods) { methods.Add("Profile", Profile); }

}  // namespace tensorweir::native
