// The handlers for running graphs and single ops.
#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/graph/codec/graph_codec.h"
#include "core/graph/op_registry.h"
#include "core/inspect/numerics.h"
#include "core/tensor/codec/native_codec.h"
#include "server/api/native/chunks.h"
#include "server/api/native/methods.h"
#include "server/sessions/run_call.h"
#include "server/sessions/run_metadata.h"
#include "tensorweir/v1/session.pb.h"

namespace tensorweir::native {
namespace {

// Returns the type that the op fixes for an input, if any. Past a variadic input, positions count
// from the end.
DType FixedType(const OpDef& op, int position, int count) {
  const auto is_run = [&](const ArgDef& arg) {
    return arg.count_attr >= 0 ||
           (arg.type_attr >= 0 && !std::holds_alternative<DType>(op.attrs[arg.type_attr].value));
  };
  const auto leading = std::ranges::find_if(op.inputs, is_run) - op.inputs.begin();
  const auto trailing =
      std::find_if(op.inputs.rbegin(), op.inputs.rend(), is_run) - op.inputs.rbegin();
  if (position < leading) return op.inputs[position].type;
  return count - position <= trailing ? op.inputs.end()[position - count].type : DType::kInvalid;
}

RunResult RunOnAllRanks(const Sessions& sessions, const std::shared_ptr<OpenSession>& open,
                        const RunRequest& run, const StopToken& stop) {
  StepSpec spec{run};
  std::swap(spec.extras, spec.request.fetches);
  const auto stepper = sessions.MakeStepper(open, spec, /*refreshes=*/false);
  RETURN_IF_ERROR(stepper->RunStep({}, /*with_extras=*/true, stop));
  return std::vector(stepper->extras().begin(), stepper->extras().end());
}

// Gives the fetches to `deliver`, and a trace to the `metadata` of `response`.
DeferredWork BeginNativeRun(Sessions& sessions, v1::RunRequest& request, auto& response,
                            auto deliver) {
  v1::RunMetadata* metadata = request.trace() ? response.mutable_metadata() : nullptr;
  ASSIGN_OR_RETURN(auto open, sessions.Find(request.session()));
  auto trace = metadata == nullptr ? nullptr : std::make_unique<RunTrace>();
  ASSIGN_OR_RETURN(RunRequest run, TakeRun(open->session.graph(), request));
  run.trace = trace.get();
  auto reply = [deliver, metadata, trace = std::move(trace),
                devices = open->session.devices()](const RunResult& result) {
    if (result.ok()) deliver(*result);
    if (trace != nullptr) EncodeTrace(*trace, devices, *metadata);
    return result.status();
  };
  if (request.all_ranks()) {
    if (!open->options.data_parallel || request.check_numerics())
      return InvalidArgument(
          "`all_ranks` needs a data-parallel session, and excludes `check_numerics`");
    return PooledWork([&sessions, open = std::move(open), run = std::move(run),
                       reply = std::move(reply)](StopToken stop) {
      return reply(Deliverable(RunOnAllRanks(sessions, open, run, stop)));
    });
  }
  if (request.check_numerics()) {
    return PooledWork(
        [open = std::move(open), run = std::move(run), reply = std::move(reply)](StopToken stop) {
          return reply(Deliverable(RunCheckingNumerics(open->session, run, stop)));
        });
  }
  return BeginRun(sessions.meter(), std::move(open), std::move(run), /*timeout_ms=*/0,
                  std::move(reply));
}

// The response is that of Run or of RunStream, and `tail` may be null.
DeferredWork BeginRunWithReply(Sessions& sessions, v1::RunRequest& request, auto& response,
                               absl::Cord* tail) {
  return BeginNativeRun(sessions, request, response, [&, tail](std::span<const Tensor> results) {
    OutputWriter(request.raw(), *response.mutable_outputs(), tail)
        .Write(request.fetches(), results);
  });
}

DeferredWork Run(const CallContext& call, v1::RunRequest& request, v1::RunResponse& response,
                 absl::Cord& tail) {
  return BeginRunWithReply(call.sessions, request, response, &tail);
}

// The stream may idle, so a shutdown waits only for the run that is under way.
absl::Status RunStream(const CallContext& call, Reader<v1::RunRequest> read,
                       Writer<v1::RunStreamResponse> write) {
  std::shared_ptr<const void> keep_alive;
  for (std::string session;;) {
    v1::RunRequest request;
    ASSIGN_OR_RETURN(const bool more, read(request));
    if (!more) return absl::OkStatus();
    if (request.session().empty()) request.set_session(session);
    session = request.session();
    if (const auto open = call.sessions.Find(session); open.ok()) keep_alive = (*open)->keep_alive;
    RETURN_IF_ERROR(call.dispatcher.AsOpenCall([&] {
      v1::RunStreamResponse response;
      Tenant::CallScope scope(call.tenant, "a run of RunStream");
      const absl::Status status = scope.Work([&] {
        return Finish(BeginRunWithReply(call.sessions, request, response, /*tail=*/nullptr),
                      call.stop);
      });
      scope.Record(status);
      response.set_error_code(status.raw_code());
      response.set_error_message(status.message());
      return write(response);
    }));
  }
}

absl::Status WriteTrace(v1::RunMetadata& trace, ChunkWriter<v1::RunChunk>& writer) {
  for (v1::NodePlacement& placement : *trace.mutable_placements()) {
    ASSIGN_OR_RETURN(v1::RunChunk * chunk, writer.RoomFor(placement));
    *chunk->mutable_metadata()->add_placements() = std::move(placement);
  }
  for (v1::RunStep& step : *trace.mutable_steps()) {
    ASSIGN_OR_RETURN(v1::RunChunk * chunk, writer.RoomFor(step));
    *chunk->mutable_metadata()->add_steps() = std::move(step);
  }
  trace.clear_placements();
  trace.clear_steps();
  ASSIGN_OR_RETURN(v1::RunChunk * chunk, writer.RoomFor(trace));
  chunk->mutable_metadata()->MergeFrom(trace);
  return absl::OkStatus();
}

absl::Status RunChunked(const CallContext& call, v1::RunRequest& given,
                        Writer<v1::RunChunk> write) {
  const bool raw = given.raw();
  HeldOutputs outputs;
  v1::RunChunk traced;
  RETURN_IF_ERROR(outputs.Compute([&] {
    // The feeds are freed before the client starts to read.
    v1::RunRequest request = std::move(given);
    const auto hold = [&](std::span<const Tensor> results) {
      absl::flat_hash_set<std::string_view> seen;
      for (int i = 0; i < request.fetches_size(); ++i) {
        if (seen.insert(request.fetches(i)).second) outputs.Add(request.fetches(i), results[i]);
      }
    };
    return Finish(BeginNativeRun(call.sessions, request, traced, hold), call.stop);
  }));
  RETURN_IF_ERROR(outputs.ChargeFor(traced));
  ChunkWriter writer(write);
  RETURN_IF_ERROR(outputs.WriteTo(writer, raw));
  if (traced.has_metadata()) RETURN_IF_ERROR(WriteTrace(*traced.mutable_metadata(), writer));
  return writer.Flush();
}

absl::Status RunOp(const CallContext& call, v1::RunOpRequest& request,
                   v1::RunOpResponse& response) {
  const OpDef* op = OpRegistry::Global().Find(request.op());
  if (op == nullptr) return OpRegistry::Global().NoSuchOp(request.op());
  v1::GraphDef def;
  v1::NodeDef& node = *def.add_node();
  node.set_name(op->name);
  node.set_op(op->name);
  node.set_device(request.device());
  node.mutable_attr()->swap(*request.mutable_attr());
  std::deque<std::string> names;
  RunRequest run{.targets = {op->name}};
  for (int i = 0; i < request.inputs_size(); ++i) {
    const std::string& name = names.emplace_back(absl::StrCat("input_", i));
    const absl::StatusOr<Tensor> input =
        TakeTensorOr(*request.mutable_inputs(i), FixedType(*op, i, request.inputs_size()));
    RETURN_IF_ERROR(WithContext(input.status(), name));
    run.feeds.push_back({name, *input});
    node.add_input(name);
    v1::NodeDef& placeholder = *def.add_node();
    placeholder.set_name(name);
    placeholder.set_op("Placeholder");
    (*placeholder.mutable_attr())["dtype"].set_type(static_cast<v1::DataType>(input->dtype()));
  }
  ASSIGN_OR_RETURN(const auto open, call.sessions.Make({}));
  RETURN_IF_ERROR(ImportGraph(std::move(def), Unsupported::kRefuse, open->session.graph()));
  ASSIGN_OR_RETURN(const Node* added, open->session.graph().FindNode(op->name));
  for (int port = 0; port < std::ssize(added->outputs); ++port)
    run.fetches.push_back(names.emplace_back(Edge{added, port}.name()));
  ASSIGN_OR_RETURN(const std::vector<Tensor> results,
                   Deliverable(open->session.Run(run, call.stop)));
  for (const Tensor& result : results)
    EncodeNativeTensor(result, request.raw(), *response.add_outputs());
  return absl::OkStatus();
}

}  // namespace

void AddRunMethods(Methods& methods) {
  methods.Add("Run", Run);
  methods.Add("RunStream", RunStream, Methods::Drained::kNo);
  methods.Add("RunChunked", RunChunked);
  methods.Add("RunOp", RunOp);
}

}  // namespace tensorweir::native
