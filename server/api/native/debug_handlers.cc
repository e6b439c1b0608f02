// The handlers for debugging a run.
#include "core/graph/subgraph.h"
#include "core/inspect/formula.h"
#include "core/inspect/numerics.h"
#include "core/inspect/watched_run.h"
#include "core/ops/support/host_tensor.h"
#include "core/tensor/codec/native_codec.h"
#include "server/api/native/methods.h"
#include "server/sessions/run_call.h"
#include "tensorweir/v1/inspection.pb.h"

namespace tensorweir::native {
namespace {

constexpr int64_t kDefaultElements = 1000;

class Debugger {
 public:
  Debugger(const v1::DebugRequest& request, Reader<v1::DebugRequest> read,
           Writer<v1::DebugEvent> write)
      : request_(request),
        limit_(request.max_elements() == 0 ? kDefaultElements : request.max_elements()),
        read_(read),
        write_(write) {}

  absl::Status Choose(const Graph& graph) {
    if (limit_ < 0 || limit_ > kMaxReadableElements)
      return InvalidArgument("`max_elements` is ", limit_, ", but must be from 0 to ",
                             kMaxReadableElements);
    absl::flat_hash_map<std::string, const Node*> by_name;
    for (auto& [name, node] : QualifiedNodes(graph)) {
      by_name[name] = node;
      names_[node] = std::move(name);
    }
    for (const auto& [names, chosen] :
         {std::pair(&request_.watch(), &watched_), {&request_.breakpoints(), &breakpoints_}}) {
      for (const std::string& name : *names) {
        ASSIGN_OR_RETURN(const Node* node,
                         by_name.contains(name) ? by_name[name] : graph.FindTarget(name));
        chosen->insert(node);
      }
    }
    return absl::OkStatus();
  }

  HostFunction Watch(const Node& node) {
    const bool is_reported =
        watched_.contains(&node) || breakpoints_.contains(&node) ||
        (node.is_internal ? request_.watch_internal_nodes() : request_.watch_user_nodes());
    const bool is_checked = request_.run().check_numerics();
    if (!is_reported && !is_checked) return nullptr;
    return [=, this](HostCall& call) -> absl::Status {
      if (is_reported) RETURN_IF_ERROR(Report(call));
      return is_checked ? CheckNumerics(call) : absl::OkStatus();
    };
  }

 private:
  void Encode(const Tensor& value, v1::DebugValue& proto) const {
    if (!value) return;
    proto.set_dtype(static_cast<v1::DataType>(value.dtype()));
    proto.mutable_shape()->Assign(value.shape().begin(), value.shape().end());
    EncodeNativeTensor(value.size() > limit_ ? Piece(value, 0, {limit_}) : value,
                       request_.run().raw(), *proto.mutable_elements());
  }

  absl::Status Report(const HostCall& call) {
    const Node& node = call.node;
    const bool is_breakpoint = breakpoints_.contains(&node);
    v1::DebugEvent event;
    event.set_node(names_.contains(&node) ? names_[&node] : node.name);
    event.set_op(node.op_name);
    if (!node.outputs.empty())
      event.set_formula(FormulaOf({&node, 0}, 1, /*shows_constants=*/true));
    for (size_t i = is_breakpoint ? 0 : node.inputs.size(); i < call.inputs.size(); ++i)
      Encode(call.inputs[i].tensor,
             i < node.inputs.size() ? *event.add_inputs() : *event.add_outputs());
    event.set_paused(is_breakpoint && is_listening_);
    RETURN_IF_ERROR(write_(event));
    if (!event.paused()) return absl::OkStatus();
    v1::DebugRequest ignored;
    ASSIGN_OR_RETURN(is_listening_, read_(ignored));
    return absl::OkStatus();
  }

  const v1::DebugRequest& request_;
  const int64_t limit_;
  const Reader<v1::DebugRequest> read_;
  const Writer<v1::DebugEvent> write_;
  absl::flat_hash_map<const Node*, std::string> names_;
  NodeSet watched_;
  NodeSet breakpoints_;
  bool is_listening_ = true;  // This says whether the client may still send.
};

absl::Status Debug(const CallContext& call, Reader<v1::DebugRequest> read,
                   Writer<v1::DebugEvent> write) {
  v1::DebugRequest request;
  ASSIGN_OR_RETURN(const bool any, read(request));
  if (!any) return InvalidArgument("the stream is empty");
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.run().session()));
  Session& session = open->session;
  ASSIGN_OR_RETURN(const RunRequest run, TakeRun(session.graph(), *request.mutable_run()));
  if (request.run().check_numerics()) RETURN_IF_ERROR(CheckNumerics(run));
  Debugger debugger(request, read, write);
  RETURN_IF_ERROR(debugger.Choose(session.graph()));
  ASSIGN_OR_RETURN(const std::vector<Tensor> results,
                   Deliverable(RunWatched(
                       session, run, std::bind_front(&Debugger::Watch, &debugger), call.stop)));
  v1::DebugEvent last;
  OutputWriter(request.run().raw(), *last.mutable_result()->mutable_outputs())
      .Write(request.run().fetches(), results);
  return write(last);
}

}  // namespace

void AddDebugMethods(Methods& methods) { methods.Add("Debug", Debug); }

}  // namespace tensorweir::native
